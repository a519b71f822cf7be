// RUN: tfg-opt %s --check -p 'tfg-layout{inputs=x}' 2>&1 | filecheck %s
// RUN: tfg-opt %s --check -p 'tfg-to-checked-form,tfg-layout{inputs=all}' 2>&1 | filecheck %s --check-prefix=MAIN
// RUN: tfg-opt %s -p 'tfg-layout{inputs=x},tfg-layout{to=NHWC inputs=x}' | filecheck %s --check-prefix=BACK
// RUN: not tfg-opt %s -p 'tfg-layout{inputs=y}' 2>&1 | filecheck %s --check-prefix=NAME
// RUN: not tfg-opt %s -p 'tfg-layout{inputs=shift}' 2>&1 | filecheck %s --check-prefix=RANK

// CHECK-DAG: unchecked: tfg-layout: it changes the interface
// CHECK-DAG: name("x") {_tfg_permutation = [0, 3, 1, 2], dtype = f32, shape = #tf_type.shape<2x3x4x5>}
// CHECK-DAG: = Conv2D(%Placeholder,

// MAIN-DAG: check: 1 result (out:0) is unchanged
// MAIN-DAG: %x: tensor<2x3x4x5xf32> {tfg.name = "x", tfg.permutation = array<i64: 0, 3, 1, 2>
// MAIN-DAG: = Conv2D(%x,

// BACK: name("x") {dtype = f32, shape = #tf_type.shape<2x4x5x3>}
// BACK-NOT: = Transpose
// BACK: data_format = "NHWC"
// BACK-NOT: = Transpose

// NAME: there is no input 'y'
// RANK: input 'shift' has rank 1, but only inputs of rank 4 or 5 have a layout
!f = tensor<*xf32>
module attributes {tfg.interface = [{name = "user", role = "user", feeds = [{tensor = "x:0"}, {tensor = "shift:0"}], fetches = [{tensor = "out:0"}]}]} {
tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
  %x, %x_ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x4x5x3>} : () -> (!f)
  %shift, %shift_ctl = Placeholder name("shift") {dtype = f32, shape = #tf_type.shape<3>} : () -> (!f)
  %w, %w_ctl = Const name("w") {dtype = f32, value = dense<1.0> : tensor<1x1x3x3xf32>} : () -> (!f)
  %conv, %conv_ctl = Conv2D(%x, %w) name("conv") {T = f32, padding = "SAME", strides = [1, 1, 1, 1]} : (!f, !f) -> (!f)
  %out, %out_ctl = AddV2(%conv, %shift) name("out") {T = f32} : (!f, !f) -> (!f)
}
}
