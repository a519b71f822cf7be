// RUN: tfg-opt %s --split-input-file --fetches out -p tfg-fix-list-shapes | filecheck %s

// The only item has a static shape, which the maker and the reader now state.
// CHECK-LABEL: producer = 101,
// CHECK: %[[MADE:\w+]], %{{.*}} = Const name("list/element_shape") {{.*}}[2, 3]
// CHECK-NEXT: = TensorListReserve(%[[MADE]],
// CHECK: = Const name("out/element_shape") {{.*}}[2, 3]
tfg.graph #tf_type.version<producer = 101, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %open, %open_ctl = Const name("open") {dtype = i32, value = dense<[-1, 3]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %two, %two_ctl = Const name("two") {dtype = i32, value = dense<2> : tensor<i32>} : () -> (tensor<*xi32>)
  %zero, %zero_ctl = Const name("zero") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
  %list, %list_ctl = TensorListReserve(%open, %two) name("list") {element_dtype = f32, shape_type = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*x!tf_type.variant>)
  %set, %set_ctl = TensorListSetItem(%list, %zero, %x) name("set") {element_dtype = f32} : (tensor<*x!tf_type.variant>, tensor<*xi32>, tensor<*xf32>) -> (tensor<*x!tf_type.variant>)
  %hint, %hint_ctl = Const name("hint") {dtype = i32, value = dense<[-1, 3]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %out, %out_ctl = TensorListStack(%set, %hint) name("out") {element_dtype = f32} : (tensor<*x!tf_type.variant>, tensor<*xi32>) -> (tensor<*xf32>)
}

// -----

// An item that is computed from an earlier one has its shape.
// CHECK-LABEL: producer = 102,
// CHECK: = Const name("list/element_shape") {{.*}}[2, 3]
tfg.graph #tf_type.version<producer = 102, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %open, %open_ctl = Const name("open") {dtype = i32, value = dense<[-1, 3]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %two, %two_ctl = Const name("two") {dtype = i32, value = dense<2> : tensor<i32>} : () -> (tensor<*xi32>)
  %zero, %zero_ctl = Const name("zero") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
  %list, %list_ctl = TensorListReserve(%open, %two) name("list") {element_dtype = f32, shape_type = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*x!tf_type.variant>)
  %set, %set_ctl = TensorListSetItem(%list, %zero, %x) name("set") {element_dtype = f32} : (tensor<*x!tf_type.variant>, tensor<*xi32>, tensor<*xf32>) -> (tensor<*x!tf_type.variant>)
  %first, %first_ctl = TensorListGetItem(%set, %zero, %open) name("first") {element_dtype = f32} : (tensor<*x!tf_type.variant>, tensor<*xi32>, tensor<*xi32>) -> (tensor<*xf32>)
  %next, %next_ctl = Neg(%first) name("next") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %again, %again_ctl = TensorListSetItem(%set, %zero, %next) name("again") {element_dtype = f32} : (tensor<*x!tf_type.variant>, tensor<*xi32>, tensor<*xf32>) -> (tensor<*x!tf_type.variant>)
  %hint, %hint_ctl = Const name("hint") {dtype = i32, value = dense<[-1, 3]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %out, %out_ctl = TensorListStack(%set, %hint) name("out") {element_dtype = f32} : (tensor<*x!tf_type.variant>, tensor<*xi32>) -> (tensor<*xf32>)
}

// -----

// The batch size is not fixed.
// CHECK-LABEL: producer = 103,
// CHECK-NOT: element_shape
tfg.graph #tf_type.version<producer = 103, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<-1x3>} : () -> (tensor<*xf32>)
  %open, %open_ctl = Const name("open") {dtype = i32, value = dense<[-1, 3]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %two, %two_ctl = Const name("two") {dtype = i32, value = dense<2> : tensor<i32>} : () -> (tensor<*xi32>)
  %zero, %zero_ctl = Const name("zero") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
  %list, %list_ctl = TensorListReserve(%open, %two) name("list") {element_dtype = f32, shape_type = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*x!tf_type.variant>)
  %set, %set_ctl = TensorListSetItem(%list, %zero, %x) name("set") {element_dtype = f32} : (tensor<*x!tf_type.variant>, tensor<*xi32>, tensor<*xf32>) -> (tensor<*x!tf_type.variant>)
  %hint, %hint_ctl = Const name("hint") {dtype = i32, value = dense<[-1, 3]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %out, %out_ctl = TensorListStack(%set, %hint) name("out") {element_dtype = f32} : (tensor<*x!tf_type.variant>, tensor<*xi32>) -> (tensor<*xf32>)
}

// -----

// The items differ in shape.
// CHECK-LABEL: producer = 104,
// CHECK-NOT: element_shape
tfg.graph #tf_type.version<producer = 104, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %open, %open_ctl = Const name("open") {dtype = i32, value = dense<[-1, 3]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %two, %two_ctl = Const name("two") {dtype = i32, value = dense<2> : tensor<i32>} : () -> (tensor<*xi32>)
  %zero, %zero_ctl = Const name("zero") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
  %list, %list_ctl = TensorListReserve(%open, %two) name("list") {element_dtype = f32, shape_type = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*x!tf_type.variant>)
  %set, %set_ctl = TensorListSetItem(%list, %zero, %x) name("set") {element_dtype = f32} : (tensor<*x!tf_type.variant>, tensor<*xi32>, tensor<*xf32>) -> (tensor<*x!tf_type.variant>)
  %y, %y_ctl = Placeholder name("y") {dtype = f32, shape = #tf_type.shape<4x3>} : () -> (tensor<*xf32>)
  %again, %again_ctl = TensorListSetItem(%set, %zero, %y) name("again") {element_dtype = f32} : (tensor<*x!tf_type.variant>, tensor<*xi32>, tensor<*xf32>) -> (tensor<*x!tf_type.variant>)
  %hint, %hint_ctl = Const name("hint") {dtype = i32, value = dense<[-1, 3]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %out, %out_ctl = TensorListStack(%set, %hint) name("out") {element_dtype = f32} : (tensor<*x!tf_type.variant>, tensor<*xi32>) -> (tensor<*xf32>)
}

// -----

// A reader states another shape, which an unset item would get.
// CHECK-LABEL: producer = 105,
// CHECK-NOT: element_shape
tfg.graph #tf_type.version<producer = 105, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %open, %open_ctl = Const name("open") {dtype = i32, value = dense<[-1, 3]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %two, %two_ctl = Const name("two") {dtype = i32, value = dense<2> : tensor<i32>} : () -> (tensor<*xi32>)
  %zero, %zero_ctl = Const name("zero") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
  %list, %list_ctl = TensorListReserve(%open, %two) name("list") {element_dtype = f32, shape_type = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*x!tf_type.variant>)
  %set, %set_ctl = TensorListSetItem(%list, %zero, %x) name("set") {element_dtype = f32} : (tensor<*x!tf_type.variant>, tensor<*xi32>, tensor<*xf32>) -> (tensor<*x!tf_type.variant>)
  %four, %four_ctl = Const name("four") {dtype = i32, value = dense<[4, 3]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %unset, %unset_ctl = TensorListGetItem(%list, %zero, %four) name("unset") {element_dtype = f32} : (tensor<*x!tf_type.variant>, tensor<*xi32>, tensor<*xi32>) -> (tensor<*xf32>)
  %hint, %hint_ctl = Const name("hint") {dtype = i32, value = dense<[-1, 3]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %out, %out_ctl = TensorListStack(%set, %hint) name("out") {element_dtype = f32} : (tensor<*x!tf_type.variant>, tensor<*xi32>) -> (tensor<*xf32>)
}

// -----

// The graph asks the list for its element shape.
// CHECK-LABEL: producer = 106,
// CHECK-NOT: element_shape
tfg.graph #tf_type.version<producer = 106, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %open, %open_ctl = Const name("open") {dtype = i32, value = dense<[-1, 3]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %two, %two_ctl = Const name("two") {dtype = i32, value = dense<2> : tensor<i32>} : () -> (tensor<*xi32>)
  %zero, %zero_ctl = Const name("zero") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
  %list, %list_ctl = TensorListReserve(%open, %two) name("list") {element_dtype = f32, shape_type = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*x!tf_type.variant>)
  %set, %set_ctl = TensorListSetItem(%list, %zero, %x) name("set") {element_dtype = f32} : (tensor<*x!tf_type.variant>, tensor<*xi32>, tensor<*xf32>) -> (tensor<*x!tf_type.variant>)
  %asked, %asked_ctl = TensorListElementShape(%set) name("asked") {shape_type = i32} : (tensor<*x!tf_type.variant>) -> (tensor<*xi32>)
  %hint, %hint_ctl = Const name("hint") {dtype = i32, value = dense<[-1, 3]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %out, %out_ctl = TensorListStack(%set, %hint) name("out") {element_dtype = f32} : (tensor<*x!tf_type.variant>, tensor<*xi32>) -> (tensor<*xf32>)
}

// -----

// The list comes from outside.
// CHECK-LABEL: producer = 107,
// CHECK-NOT: element_shape
tfg.graph #tf_type.version<producer = 107, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (tensor<*xf32>)
  %open, %open_ctl = Const name("open") {dtype = i32, value = dense<[-1, 3]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %two, %two_ctl = Const name("two") {dtype = i32, value = dense<2> : tensor<i32>} : () -> (tensor<*xi32>)
  %zero, %zero_ctl = Const name("zero") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
  %list, %list_ctl = Placeholder name("list") {dtype = !tf_type.variant, shape = #tf_type.shape<>} : () -> (tensor<*x!tf_type.variant>)
  %set, %set_ctl = TensorListSetItem(%list, %zero, %x) name("set") {element_dtype = f32} : (tensor<*x!tf_type.variant>, tensor<*xi32>, tensor<*xf32>) -> (tensor<*x!tf_type.variant>)
  %hint, %hint_ctl = Const name("hint") {dtype = i32, value = dense<[-1, 3]> : tensor<2xi32>} : () -> (tensor<*xi32>)
  %out, %out_ctl = TensorListStack(%set, %hint) name("out") {element_dtype = f32} : (tensor<*x!tf_type.variant>, tensor<*xi32>) -> (tensor<*xf32>)
}
