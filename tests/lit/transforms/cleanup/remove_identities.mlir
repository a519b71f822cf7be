// RUN: tfg-opt %s --split-input-file -p tfg-remove-identities | filecheck %s

// Control edges move to the users, and the fetched name to the producer.
// CHECK-LABEL: producer = 1,
// CHECK-NEXT: %[[X:.*]], %{{.*}} = Placeholder
// CHECK-NEXT: %[[EFFECT:.*]] = Unknown
// CHECK-NEXT: Neg(%[[X]]) [%[[EFFECT]]] name("out")
// CHECK-NEXT: }
!f = tensor<*xf32>
tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
  %x:2 = Placeholder name("x") {dtype = f32} : () -> (!f)
  %e = Unknown name("effect")
  %g = NoOp [%e] name("group")
  %a:2 = Identity(%x#0) [%g] name("a") {T = f32} : (!f) -> (!f)
  %b:2 = StopGradient(%a#0) name("b") {T = f32} : (!f) -> (!f)
  %n:2 = Neg(%b#0) name("neg") {T = f32} : (!f) -> (!f)
  %o:2 = Identity(%n#0) name("out") {T = f32} : (!f) -> (!f)
}

// -----

// CHECK-LABEL: producer = 2,
// CHECK: name("read")
// CHECK: name("fed")
// CHECK: name("transfer")
// CHECK: name("sharded")
// CHECK: name("trainable")
// CHECK: name("pivot")
// CHECK: name("before_merge")
!f = tensor<*xf32>
module attributes {tfg.interface = [{feeds = ["fed"], fetches = ["merge"]}]} {
  tfg.graph #tf_type.version<producer = 2, min_consumer = 0> {
    %v:2 = VariableV2 name("v") {dtype = f32} : () -> (!f)
    %p:2 = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
    %a:2 = Identity(%v#0) name("read") {T = f32} : (!f) -> (!f)
    %b:2 = Identity(%a#0) name("fed") {T = f32} : (!f) -> (!f)
    %c:2 = Identity(%b#0) device("/gpu:0") name("transfer") {T = f32} : (!f) -> (!f)
    %d:2 = Identity(%c#0) name("sharded") {T = f32, _XlaSharding = ""} : (!f) -> (!f)
    %e:2 = StopGradient(%d#0) name("trainable") {T = f32} : (!f) -> (!f)
    %s:3 = Switch(%e#0, %p#0) name("switch") {T = f32} : (!f, tensor<*xi1>) -> (!f, !f)
    %t:2 = Identity(%s#1) name("pivot") {T = f32} : (!f) -> (!f)
    %g:2 = Identity(%e#0) [%t#1] name("before_merge") {T = f32} : (!f) -> (!f)
    %m:3 = Merge(%s#0, %g#0) name("merge") {N = 2, T = f32} : (!f, !f) -> (!f, tensor<*xi32>)
  }
}
