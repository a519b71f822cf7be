// RUN: tfg-opt %s --feeds fed -p tfg-simplify-control-edges | filecheck %s
!f = tensor<*xf32>

// CHECK: = NoOp name("after_pure")
// CHECK: %[[FIRST:.*]] = Unknown name("first")
// CHECK: %{{.*}}, %[[SECOND:.*]] = Neg({{.*}}) [%[[FIRST]]] name("second")
// CHECK: = NoOp [%[[SECOND]]] name("transitive")
// CHECK: = Exp({{[^)]*}}) name("by_data")
// CHECK: ) [%[[FIRST]]] name("behind_feed")
// CHECK: = NoOp [%{{.*}}] name("checked")
// CHECK: = NoOp [%{{.*}}] name("in_branch")
tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
  %x:2 = Placeholder name("x") {dtype = f32} : () -> (!f)
  %p:2 = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %0 = NoOp [%x#1] name("after_pure")
  %a = Unknown name("first")
  %b:2 = Neg(%x#0) [%a] name("second") {T = f32} : (!f) -> (!f)
  %1 = NoOp [%a, %b#1] name("transitive")
  %f:2 = Exp(%b#0) [%a, %b#1] name("by_data") {T = f32} : (!f) -> (!f)
  %g:2 = Exp(%f#0) name("fed") {T = f32} : (!f) -> (!f)
  %h:2 = Exp(%g#0) [%a] name("behind_feed") {T = f32} : (!f) -> (!f)
  %k:2 = EnsureShape(%x#0) name("check") {T = f32, shape = #tf_type.shape<1>} : (!f) -> (!f)
  %2 = NoOp [%k#1] name("checked")
  %s:3 = Switch(%x#0, %p#0) name("switch") {T = f32} : (!f, tensor<*xi1>) -> (!f, !f)
  %t:2 = Identity(%s#1) name("pivot") {T = f32} : (!f) -> (!f)
  %3 = NoOp [%t#1] name("in_branch")
}

// CHECK: return [%{{.*}} {tfg.name = "effect"}]{{$}}
tfg.func @results() {
  %a = NoOp name("idle")
  %b = Unknown name("effect")
  return [%a {tfg.name = "idle"}, %b {tfg.name = "effect"}]
}
