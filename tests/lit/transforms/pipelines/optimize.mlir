// RUN: tfg-opt %s --split-input-file -p tfg-optimize | filecheck %s

// One pass opens the way for the next: the inlined Neg cancels the other one.
// CHECK-LABEL: producer = 101,
// CHECK-NEXT: Placeholder name("x")
// CHECK-NEXT: Abs(%Placeholder) name("out")
// CHECK-NEXT: }
// CHECK-NOT: tfg.func
tfg.graph #tf_type.version<producer = 101, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %call, %call_ctl = f(%x) name("call") : (tensor<*xf32>) -> (tensor<*xf32>)
  %again, %again_ctl = Neg(%call) name("again") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %out, %out_ctl = Abs(%again) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}
tfg.func @f(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  %negated, %negated_ctl = Neg(%a) name("negated") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  return(%negated) : tensor<*xf32>
}

// -----

// Without fast math, x * 0 stays, since x may be NaN.
// CHECK-LABEL: producer = 102,
// CHECK: Mul(%Placeholder, %Const) name("out")
tfg.graph #tf_type.version<producer = 102, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %zero, %zero_ctl = Const name("zero") {dtype = f32, value = dense<0.0> : tensor<f32>} : () -> (tensor<*xf32>)
  %out, %out_ctl = Mul(%x, %zero) name("out") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}
