// RUN: tfg-opt %s --split-input-file -p tfg-lower-to-stablehlo | filecheck %s

// Operands are broadcast, and the function keeps the names of its arguments.
// CHECK-LABEL: func.func @main({{.*}}{tfg.name = "broadcast"}
// CHECK-NEXT: %[[ROW:.*]] = "stablehlo.broadcast_in_dim"(%{{.*}}) <{broadcast_dimensions = array<i64: 1>}> : (tensor<3xf32>) -> tensor<2x3xf32>
// CHECK-NEXT: %[[SUM:.*]] = stablehlo.add %{{.*}}, %[[ROW]] : tensor<2x3xf32>
// CHECK-NEXT: func.return %[[SUM]]
tfg.func @main(%x: tensor<2x3xf32> {tfg.name = "broadcast"}, %b: tensor<3xf32> {tfg.name = "b"}) -> (tensor<2x3xf32> {tfg.name = "y"}) {
  %y, %c0 = AddV2(%x, %b) name("y") {T = f32} : (tensor<2x3xf32>, tensor<3xf32>) -> (tensor<2x3xf32>)
  return(%y) : tensor<2x3xf32>
}

// -----

!f = tensor<*xf32>

// The earlier steps run by themselves: the graph gets its checked form, and SquaredDifference is decomposed.
// CHECK-LABEL: func.func @main({{.*}}tfg.name = "decomposed"
// CHECK-NEXT: stablehlo.subtract
// CHECK-NEXT: stablehlo.multiply
// CHECK-NEXT: func.return
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (!f)
  %y, %c1 = Placeholder name("y") {dtype = f32, shape = #tf_type.shape<2>} : () -> (!f)
  %d, %c2 = SquaredDifference(%x, %y) name("decomposed") {T = f32} : (!f, !f) -> (!f)
}

// -----

!x = tensor<1x4x4x1xf32>
!k = tensor<3x3x1x1xf32>

// SAME padding puts the odd element at the end.
// CHECK-LABEL: tfg.name = "same"
// CHECK-NEXT: "stablehlo.convolution"
// CHECK-SAME: padding = dense<{{\[\[}}0, 1], [0, 1]]>
tfg.func @main(%x: !x {tfg.name = "same"}, %k: !k {tfg.name = "k"}) -> (tensor<*xf32> {tfg.name = "y"}) {
  %y, %c0 = Conv2D(%x, %k) name("y") {T = f32, padding = "SAME", strides = [1, 2, 2, 1]} : (!x, !k) -> (tensor<*xf32>)
  return(%y) : tensor<*xf32>
}

// -----

!i = tensor<i32>
!c = !tf_type.control

// A loop loses its tokens, and captures what it does not change.
// CHECK-LABEL: tfg.name = "loop"
// CHECK-NEXT: "stablehlo.while"(%{{[^,]*}}) ({
// CHECK-NEXT: ^bb{{.*}}(%{{[^,]*}}: tensor<i32>):
// CHECK-NEXT: "stablehlo.compare"{{.*}}#stablehlo<comparison_direction LT>
// CHECK-NEXT: stablehlo.return %{{.*}} : tensor<i1>
// CHECK: "stablehlo.case"
tfg.func @main(%x: !i {tfg.name = "loop"}, %n: !i {tfg.name = "n"}) -> (!i {tfg.name = "y"}) {
  %w:2, %c0 = WhileRegion(%x, %n) {
  ^bb0(%a: !i, %b: !i, %a_done: !c, %b_done: !c):
    %less, %c1 = Less(%a, %b) name("less") {T = i32} : (!i, !i) -> (tensor<i1>)
    condition %less : tensor<i1> (%a, %b) : !i, !i
  } do {
  ^bb0(%a: !i, %b: !i, %a_done: !c, %b_done: !c):
    %next, %c2 = CaseRegion %a {
      yield(%b) : !i
    }, {
      %twice, %c3 = AddV2(%a, %a) name("twice") {T = i32} : (!i, !i) -> (!i)
      yield(%twice) : !i
    } : (!i) -> (!i)
    yield(%next, %b) : !i, !i
  } {parallel_iterations = 10 : i64} : (!i, !i) -> (!i, !i)
  return(%w#0) : !i
}

// -----

!f = tensor<2xf32>

// Ops that an earlier pass has lowered stay, and a constant of another dialect becomes StableHLO's.
// CHECK-LABEL: func.func @main({{.*}}tfg.name = "mixed"
// CHECK-NEXT: stablehlo.constant dense<[1.000000e+00, 2.000000e+00]>
// CHECK-NEXT: stablehlo.tanh
// CHECK-NEXT: stablehlo.multiply
tfg.func @main(%x: !f {tfg.name = "mixed"}) -> (!f {tfg.name = "y"}) {
  %k = arith.constant dense<[1.0, 2.0]> : !f
  %t = stablehlo.tanh %x : !f
  %any = builtin.unrealized_conversion_cast %t : !f to tensor<*xf32>
  %y, %c0 = Mul(%any, %k) name("y") {T = f32} : (tensor<*xf32>, !f) -> (!f)
  return(%y) : !f
}
