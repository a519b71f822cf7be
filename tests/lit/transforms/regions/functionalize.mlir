// RUN: tfg-opt %s --split-input-file --check -p tfg-functionalize 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix REMARK < %t

// The Merge keeps its name, and its index is still there to fetch.
// CHECK-LABEL: producer = 1001,
// CHECK-NOT: Switch
// CHECK: If(%Placeholder, %Placeholder_0)
// CHECK-NEXT: IdentityN(%If#0, %If#1) name("merge")
tfg.graph #tf_type.version<producer = 1001, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %s:2, %s_ctl = Switch(%x, %p) name("switch") {T = f32} : (tensor<*xf32>, tensor<*xi1>) -> (tensor<*xf32>, tensor<*xf32>)
  %t, %t_ctl = Neg(%s#1) name("t") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %m:2, %m_ctl = Merge(%t, %s#0) name("merge") {N = 2, T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xi32>)
}

// -----

// CHECK-LABEL: producer = 1002,
// CHECK: = Merge(
// REMARK: node 'merge' (Merge): not converted: node 't' (Neg) in one of its branches is also used outside
tfg.graph #tf_type.version<producer = 1002, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %s:2, %s_ctl = Switch(%x, %p) name("switch") {T = f32} : (tensor<*xf32>, tensor<*xi1>) -> (tensor<*xf32>, tensor<*xf32>)
  %t, %t_ctl = Neg(%s#1) name("t") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %m:2, %m_ctl = Merge(%t, %s#0) name("merge") {N = 2, T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xi32>)
  %leak, %leak_ctl = Neg(%t) name("leak") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// CHECK-LABEL: producer = 1003,
// CHECK: Case(%Placeholder_2, %Placeholder_0)
tfg.graph #tf_type.version<producer = 1003, min_consumer = 0> {
  %p, %p_ctl = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %n, %n_ctl = Placeholder name("n") {dtype = i32} : () -> (tensor<*xi32>)
  %s:3, %s_ctl = _SwitchN(%x, %n) name("switch") {T = f32, num_outs = 3} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>)
  %t, %t_ctl = Neg(%s#1) name("t") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %m:2, %m_ctl = Merge(%t, %s#0, %s#2) name("merge") {N = 3, T = f32} : (tensor<*xf32>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xi32>)
}

// -----

// CHECK-LABEL: producer = 1004,
// CHECK-NOT: Enter
// CHECK: While(%Const_0, %Const)
// CHECK-NEXT: Identity(%While#0) name("exit")
tfg.graph #tf_type.version<producer = 1004, min_consumer = 0> {
  %n, %n_ctl = Const name("n") {dtype = i32, value = dense<4> : tensor<i32>} : () -> (tensor<*xi32>)
  %one, %one_ctl = Const name("one") {dtype = i32, value = dense<1> : tensor<i32>} : () -> (tensor<*xi32>)
  %e, %c0 = Enter(%one) name("enter") {T = i32, frame_name = "f"} : (tensor<*xi32>) -> (tensor<*xi32>)
  %limit, %c1 = Enter(%n) name("limit") {T = i32, frame_name = "f", is_constant = true} : (tensor<*xi32>) -> (tensor<*xi32>)
  %m:2, %c2 = Merge(%e, %next) name("merge") {N = 2, T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>, tensor<*xi32>)
  %less, %c3 = Less(%m#0, %limit) name("less") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi1>)
  %go, %c4 = LoopCond(%less) name("go") : (tensor<*xi1>) -> (tensor<*xi1>)
  %s:2, %c5 = Switch(%m#0, %go) name("switch") {T = i32} : (tensor<*xi32>, tensor<*xi1>) -> (tensor<*xi32>, tensor<*xi32>)
  %twice, %c6 = AddV2(%s#1, %s#1) name("twice") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
  %next, %c7 = NextIteration(%twice) name("next") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
  %exit, %c8 = Exit(%s#0) name("exit") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
}
