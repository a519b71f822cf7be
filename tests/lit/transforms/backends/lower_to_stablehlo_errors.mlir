// RUN: tfg-opt %s --split-input-file --verify-diagnostics -p tfg-lower-to-stablehlo | filecheck %s

!f = tensor<*xf32>
!i = tensor<*xi32>
!s = tensor<*x!tf_type.string>

// With all sizes known, each obstacle is listed, and none that only follows from another.
// CHECK-LABEL: the graph cannot be lowered to StableHLO:
// CHECK-NEXT: AsString (2 nodes, such as 's1'): tensors of string cannot be lowered
// CHECK-NEXT: Qr (1 node, 'qr'): it has no lowering
// CHECK-NEXT: Transpose (1 node, 't'): the size of its result depends on its input 'perm'
// CHECK-NEXT: Unique (1 node, 'u'): it has no lowering, and the size of its result is not known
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
