// RUN: tfg-opt %s --split-input-file -p tfg-shape-inference | filecheck %s

// A shape is followed as a value, and a stale hint is ignored.
// CHECK-LABEL: producer = 100,
// CHECK: name("out") {{.*}} -> (tensor<?x2x3xf32>)
// CHECK: name("stale") {{.*}} -> (tensor<?x2x3xf32>)
module {
  tfg.graph #tf_type.version<producer = 100, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<-1x2x3>} : () -> (tensor<*xf32>)
    %Placeholder_0, %ctl_1 = Placeholder name("y") {dtype = f32, shape = #tf_type.shape<*>} : () -> (tensor<*xf32>)
    %Shape, %ctl_2 = Shape(%Placeholder) name("Shape") {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
    %Reshape, %ctl_3 = Reshape(%Placeholder_0, %Shape) name("out") {T = f32, Tshape = i32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %Relu, %ctl_4 = Relu(%Placeholder) name("stale") {T = f32, _output_shapes = [#tf_type.shape<1x2x3>]} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
}

// -----

// Each call has its own result, and the body what holds for both. A loop widens what it changes.
// CHECK-LABEL: producer = 101,
// CHECK: name("first") {{.*}} -> (tensor<2x4xf32>)
// CHECK: name("second") {{.*}} -> (tensor<6x4xf32>)
// CHECK: name("loop") {{.*}} -> (tensor<?x4xf32>)
// CHECK: ConcatV2{{.*}} -> (tensor<?x4xf32>)
module {
  tfg.graph #tf_type.version<producer = 101, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<1x4>} : () -> (tensor<*xf32>)
    %double, %ctl_0 = double(%Placeholder) name("first") : (tensor<*xf32>) -> (tensor<*xf32>)
    %Placeholder_1, %ctl_2 = Placeholder name("y") {dtype = f32, shape = #tf_type.shape<3x4>} : () -> (tensor<*xf32>)
    %double_3, %ctl_4 = double(%Placeholder_1) name("second") : (tensor<*xf32>) -> (tensor<*xf32>)
    %While, %ctl_5 = While(%Placeholder) name("loop") {T = [f32], body = #tf_type.func<@double, {}>, cond = #tf_type.func<@go_on, {}>} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
  tfg.func @double(%a: tensor<*xf32> {tfg.name = "a"})
      -> (tensor<*xf32> {tfg.name = "r"}) {
    %Const, %ctl = Const name("Const") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
    %ConcatV2, %ctl_0 = ConcatV2(%a, %a, %Const) name("ConcatV2") {N = 2 : i64, T = f32, Tidx = i32} : (tensor<*xf32>, tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    return(%ConcatV2) : tensor<*xf32>
  }
  tfg.func @go_on(%a: tensor<*xf32> {tfg.name = "a"})
      -> (tensor<*xf32> {tfg.name = "r"}) {
    %Const, %ctl = Const name("Const") {dtype = i32, value = dense<[0, 1]> : tensor<2xi32>} : () -> (tensor<*xi32>)
    %Sum, %ctl_0 = Sum(%a, %Const) name("Sum") {T = f32, Tidx = i32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    return(%Sum) : tensor<*xf32>
  }
}

// -----

// Nothing is known of a fed tensor.
// CHECK-LABEL: producer = 102,
// CHECK: name("out") {{.*}} -> (tensor<*xf32>)
module attributes {tfg.interface = [{name = "user", role = "user", feeds = ["fed:0"], fetches = ["out:0"]}]} {
  tfg.graph #tf_type.version<producer = 102, min_consumer = 0> {
    %Const, %ctl = Const name("fed") {dtype = f32, value = dense<[1.000000e+00, 2.000000e+00]> : tensor<2xf32>} : () -> (tensor<*xf32>)
    %Neg, %ctl_0 = Neg(%Const) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
}
