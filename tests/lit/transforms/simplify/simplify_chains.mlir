// RUN: tfg-opt %s -p tfg-simplify-chains | filecheck %s
!f = tensor<*xf32>
!i = tensor<*xi32>

// CHECK-LABEL: @reshapes
// CHECK-NOT: Squeeze
// CHECK: Reshape(%x, %s) name("last")
tfg.func @reshapes(%x: !f {tfg.name = "x"}, %s: !i {tfg.name = "s"}) -> (!f) {
  %a:2 = Squeeze(%x) {T = f32} : (!f) -> (!f)
  %b:2 = Reshape(%a#0, %s) {T = f32} : (!f, !i) -> (!f)
  %c:2 = Reshape(%b#0, %s) name("last") {T = f32} : (!f, !i) -> (!f)
  return(%c#0) : !f
}

// Two rotations are one rotation, and three are none.
// CHECK-LABEL: @transposes
// CHECK: dense<[2, 0, 1]>
// CHECK-NEXT: %[[TWICE:.*]], %{{.*}} = Transpose(%x,
// CHECK-NEXT: return(%[[TWICE]], %x)
tfg.func @transposes(%x: !f {tfg.name = "x"}) -> (!f, !f) {
  %p:2 = Const {dtype = i32, value = dense<[1, 2, 0]> : tensor<3xi32>} : () -> (!i)
  %a:2 = Transpose(%x, %p#0) {T = f32} : (!f, !i) -> (!f)
  %b:2 = Transpose(%a#0, %p#0) {T = f32} : (!f, !i) -> (!f)
  %c:2 = Transpose(%b#0, %p#0) {T = f32} : (!f, !i) -> (!f)
  return(%b#0, %c#0) : !f, !f
}

// Only the trip through the wider type is harmless.
// CHECK-LABEL: @casts
// CHECK: Cast(%x) {DstT = f16
// CHECK-NEXT: Cast({{.*}}SrcT = f16
// CHECK-NEXT: return
tfg.func @casts(%x: !f {tfg.name = "x"}) -> (!f) {
  %a:2 = Cast(%x) {SrcT = f32, DstT = f64} : (!f) -> (tensor<*xf64>)
  %b:2 = Cast(%a#0) {SrcT = f64, DstT = f32} : (tensor<*xf64>) -> (!f)
  %c:2 = Cast(%b#0) {SrcT = f32, DstT = f16} : (!f) -> (tensor<*xf16>)
  %d:2 = Cast(%c#0) {SrcT = f16, DstT = f32} : (tensor<*xf16>) -> (!f)
  return(%d#0) : !f
}

// `_output_shapes` is no proof.
// CHECK-LABEL: @stale
// CHECK: = Reshape
tfg.func @stale(%x: !f {tfg.name = "x"}) -> (!f) {
  %s:2 = Const {dtype = i32, value = dense<6> : tensor<1xi32>} : () -> (!i)
  %a:2 = Exp(%x) {T = f32, _output_shapes = [#tf_type.shape<6>]} : (!f) -> (!f)
  %b:2 = Reshape(%a#0, %s#0) {T = f32} : (!f, !i) -> (!f)
  return(%b#0) : !f
}
