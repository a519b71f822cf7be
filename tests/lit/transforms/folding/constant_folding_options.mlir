// RUN: tfg-opt %s -p 'tfg-constant-folding{approximate=Rsqrt max-growth=64}' | filecheck %s
// RUN: tfg-opt %s -p 'tfg-constant-folding{fast-math=true}' | filecheck %s --check-prefix FAST
// FAST: Const name("Exp")
// FAST: Const name("Fill")

// Options admit ops that round differently, one by one or all, and set the limit on growth.
// CHECK-LABEL: producer = 100,
// CHECK: Const name("Rsqrt")
// CHECK: Exp(
// CHECK: Fill(
module {
  tfg.graph #tf_type.version<producer = 100, min_consumer = 0> {
    %Const, %ctl = Const name("Const") {dtype = f32, value = dense<2.000000e+00> : tensor<f32>} : () -> (tensor<*xf32>)
    %Rsqrt, %ctl_0 = Rsqrt(%Const) name("Rsqrt") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %Exp, %ctl_1 = Exp(%Const) name("Exp") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %Const_2, %ctl_3 = Const name("Const_1") {dtype = i32, value = dense<100> : tensor<1xi32>} : () -> (tensor<*xi32>)
    %Fill, %ctl_4 = Fill(%Const_2, %Const) name("Fill") {T = f32, index_type = i32} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
