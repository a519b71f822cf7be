// RUN: tfg-opt %s --split-input-file --verify-diagnostics -p tfg-lower-to-stablehlo | filecheck %s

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

// -----

!f = tensor<*xf32>
!i = tensor<*xi32>
!s = tensor<*x!tf_type.string>

// With all sizes known, each obstacle is listed, and none that only follows from another.
// CHECK-LABEL: the graph cannot be lowered to StableHLO:
// CHECK-NEXT: AsString (2 nodes, such as 's1'): tensors of string cannot be lowered
// CHECK-NEXT: Qr (1 node, 'qr'): it has no lowering
// CHECK-NEXT: Transpose (1 node, 't'): the size of its result depends on its input 'perm'
// CHECK-NEXT: Unique (1 node, 'u'): the size of its result depends on values
// CHECK-NOT: Neg
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2x3>} : () -> (!f)
  %p, %c1 = Placeholder name("p") {dtype = i32, shape = #tf_type.shape<2>} : () -> (!i)
  %s1, %c2 = AsString(%x) name("s1") {T = f32} : (!f) -> (!s)
  %s2, %c3 = AsString(%p) name("s2") {T = i32} : (!i) -> (!s)
  %qr:2, %c4 = Qr(%x) name("qr") {T = f32} : (!f) -> (!f, !f)
  %t, %c5 = Transpose(%x, %p) name("t") {T = f32} : (!f, !i) -> (!f)
  %u:2, %c6 = Unique(%p) name("u") {T = i32} : (!i) -> (!i, !i)
  %n, %c7 = Neg(%u#0) name("n") {T = i32} : (!i) -> (!i)
}

// -----

!f = tensor<*xf32>

// Each unknown size comes with the flag that states it.
// CHECK-LABEL: the graph cannot be lowered to StableHLO:
// CHECK-NEXT: input 'a' has unknown sizes, ?x3; state them as in --feeds a=1x3
// CHECK-NEXT: input 'b' has unknown sizes, ?; state them as in --feeds b=1
// CHECK-NOT: AddV2
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %a, %c0 = Placeholder name("a") {dtype = f32, shape = #tf_type.shape<-1x3>} : () -> (!f)
  %b, %c1 = Placeholder name("b") {dtype = f32, shape = #tf_type.shape<-1>} : () -> (!f)
  %y, %c2 = AddV2(%a, %b) name("y") {T = f32} : (!f, !f) -> (!f)
}
