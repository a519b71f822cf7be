// RUN: tfg-opt %s --split-input-file -p tfg-inline,tfg-trim-functions 2>%t | filecheck %s
// RUN: filecheck %s --check-prefix=REMARK < %t
// RUN: tfg-opt %s --split-input-file -p 'tfg-inline{aggressive=true}' | filecheck %s --check-prefix=AGGRESSIVE
// RUN: not tfg-opt %s --split-input-file -p 'tfg-inline{max-nodes=3}' 2>&1 | filecheck %s --check-prefix=LIMIT

// Nested calls of both kinds add one node, which keeps the name. The device and underscore attributes reach the body.
// LIMIT: would add more than 3 nodes
// CHECK-LABEL: producer = 1,
// CHECK-NEXT: name("x")
// CHECK-NEXT: name("call/inner/n")
// CHECK-NEXT: %[[N:.*]], %{{.*}} = Neg(%Placeholder) device("/cpu:1") name("call/inner/n_1") {T = f32, _scope = "s"}
// CHECK-NEXT: Identity(%[[N]]) device("/cpu:1") name("call")
// CHECK-NOT: tfg.func
tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %c1 = NoOp name("call/inner/n")
  %y, %c2 = PartitionedCall(%x) device("/cpu:1") name("call") {Tin = [f32], Tout = [f32], f = #tf_type.func<@outer, {}>} : (tensor<*xf32>) -> (tensor<*xf32>)
}
tfg.func @outer(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  %r, %c = inner(%a) name("inner") : (tensor<*xf32>) -> (tensor<*xf32>)
  return(%r) : tensor<*xf32>
}
tfg.func @inner(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) attributes {tf._scope = "s", tf._noinline = false, tf.plain = 1} {
  %n, %c = Neg(%a) name("n") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  return(%n) : tensor<*xf32>
}

// -----

// A node without inputs stays in the call's branch.
// CHECK-LABEL: producer = 2,
// CHECK: %{{.*}}, %[[LIVE:.*]] = Identity(%Switch#1)
// CHECK-NEXT: Const [%[[LIVE]]] name("call/k")
tfg.graph #tf_type.version<producer = 2, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %p, %c1 = Placeholder name("p") {dtype = i1} : () -> (tensor<*xi1>)
  %s:2, %c2 = Switch(%x, %p) name("s") {T = f32} : (tensor<*xf32>, tensor<*xi1>) -> (tensor<*xf32>, tensor<*xf32>)
  %y, %c3 = seven(%s#1) name("call") : (tensor<*xf32>) -> (tensor<*xf32>)
}
tfg.func @seven(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  %k, %c = Const name("k") {dtype = f32, value = dense<7.0> : tensor<f32>} : () -> (tensor<*xf32>)
  return(%k) : tensor<*xf32>
}

// -----

// In a function: a write waits for the read behind an unused argument, and the result for the write.
// CHECK-LABEL: tfg.func @host
// CHECK: %{{.*}}, %[[READ:.*]] = ReadVariableOp
// CHECK-NEXT: %[[WRITE:.*]] = AssignVariableOp(%v, %x) [%[[READ]]] name("call/write")
// CHECK: %[[RESULT:.*]], %{{.*}} = Identity(%x) [%{{.*}}] name("call/r")
// CHECK: return(%[[RESULT]])
tfg.func @host(%v: tensor<*x!tf_type.resource> {tfg.name = "v"}, %x: tensor<*xf32> {tfg.name = "x"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  %old, %c0 = ReadVariableOp(%v) name("old") {dtype = f32} : (tensor<*x!tf_type.resource>) -> (tensor<*xf32>)
  %y, %c1 = store(%v, %x, %old) name("call") : (tensor<*x!tf_type.resource>, tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  return(%y) : tensor<*xf32>
}
tfg.func @store(%v: tensor<*x!tf_type.resource> {tfg.name = "v"}, %x: tensor<*xf32> {tfg.name = "x"}, %u: tensor<*xf32> {tfg.name = "u"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  %c = AssignVariableOp(%v, %x) name("write") {dtype = f32} : tensor<*x!tf_type.resource>, tensor<*xf32>
  return(%x) [%c {tfg.name = "write"}] : tensor<*xf32>
}

// -----

// Frames, colocation and resources that are named after their node.
// CHECK-LABEL: producer = 4,
// CHECK: name("one/enter") {{.*}}frame_name = "one/loop"
// CHECK: name("one/exit") {T = f32, _class = ["loc:@one/enter"]}
// CHECK: name("one/table") {{.*}}shared_name = "table"
// CHECK: name("two/enter") {{.*}}frame_name = "two/loop"
tfg.graph #tf_type.version<producer = 4, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %y, %c1 = looping(%x) name("one") : (tensor<*xf32>) -> (tensor<*xf32>)
  %z, %c2 = looping(%y) name("two") : (tensor<*xf32>) -> (tensor<*xf32>)
}
tfg.func @looping(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  %e, %c0 = Enter(%a) name("enter") {T = f32, frame_name = "loop"} : (tensor<*xf32>) -> (tensor<*xf32>)
  %r, %c1 = Exit(%e) name("exit") {T = f32, _class = ["loc:@enter", "loc:@x"]} : (tensor<*xf32>) -> (tensor<*xf32>)
  %t, %c2 = HashTableV2 name("table") {key_dtype = i32, value_dtype = f32, use_node_name_sharing = true} : () -> (tensor<*x!tf_type.resource>)
  return(%r) : tensor<*xf32>
}

// -----

// What must stay a call does, with a remark.
// CHECK-LABEL: producer = 5,
// CHECK-NEXT: name("x")
// CHECK-NEXT: = marked(
// CHECK-NEXT: = compiled(
// CHECK-NEXT: = endless(
// CHECK-NEXT: = custom(
// CHECK-NEXT: = PartitionedCall(
// CHECK-NEXT: = PartitionedCall(
// CHECK-NEXT: }
// REMARK-DAG: function 'marked' is marked _noinline
// REMARK-DAG: function 'compiled' is compiled by XLA
// REMARK-DAG: function 'endless' is recursive
// REMARK-DAG: function 'custom' uses outputs of an op whose signature is not known
// REMARK-DAG: function 'plain' has 1 arguments, not 2
// AGGRESSIVE-LABEL: producer = 5,
// AGGRESSIVE: name("a/n")
// AGGRESSIVE: = compiled(
tfg.graph #tf_type.version<producer = 5, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %a, %c1 = marked(%x) name("a") : (tensor<*xf32>) -> (tensor<*xf32>)
  %b, %c2 = compiled(%x) name("b") : (tensor<*xf32>) -> (tensor<*xf32>)
  %c, %c3 = endless(%x) name("c") : (tensor<*xf32>) -> (tensor<*xf32>)
  %d, %c4 = custom(%x) name("d") : (tensor<*xf32>) -> (tensor<*xf32>)
  %e, %c5 = PartitionedCall(%x, %x) name("e") {Tin = [f32, f32], Tout = [f32], f = #tf_type.func<@plain, {}>} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  %f, %c6 = PartitionedCall(%x) name("f") {Tin = [f32], Tout = [f32], f = #tf_type.func<@missing, {}>} : (tensor<*xf32>) -> (tensor<*xf32>)
}
tfg.func @plain(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  %n, %c = Neg(%a) name("n") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  return(%n) : tensor<*xf32>
}
tfg.func @marked(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) attributes {tf._noinline = true} {
  %n, %c = Neg(%a) name("n") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  return(%n) : tensor<*xf32>
}
tfg.func @compiled(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) attributes {tf._XlaMustCompile = true} {
  %n, %c = Neg(%a) name("n") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  return(%n) : tensor<*xf32>
}
tfg.func @endless(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  %r, %c = endless(%a) name("again") : (tensor<*xf32>) -> (tensor<*xf32>)
  return(%r) : tensor<*xf32>
}
tfg.func @custom(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  %u, %c = Unknown(%a) name("u") : (tensor<*xf32>) -> (!tf_type.tensor)
  %0 = get_result(%u) "out" : 0
  return(%0) : !tf_type.tensor
}

// -----

// A custom gradient keeps its call only where that is differentiated.
// CHECK-LABEL: producer = 6,
// CHECK: name("direct/n")
// CHECK: tfg.func @model
// CHECK: = forward(
// REMARK: the custom gradient of function 'forward' is still needed
tfg.graph #tf_type.version<producer = 6, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %y, %c1 = forward(%x) name("direct") : (tensor<*xf32>) -> (tensor<*xf32>)
  %g, %c2 = SymbolicGradient(%x, %x) name("g") {Tin = [f32, f32], Tout = [f32], f = #tf_type.func<@model, {}>} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
}
tfg.func @model(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  %r, %c = forward(%a) name("inner") : (tensor<*xf32>) -> (tensor<*xf32>)
  return(%r) : tensor<*xf32>
}
tfg.func @forward(%a: tensor<*xf32> {tfg.name = "a"}) -> (tensor<*xf32> {tfg.name = "r"}) attributes {gradient = @backward} {
  %n, %c = Neg(%a) name("n") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  return(%n) : tensor<*xf32>
}
tfg.func @backward(%a: tensor<*xf32> {tfg.name = "a"}, %d: tensor<*xf32> {tfg.name = "d"}) -> (tensor<*xf32> {tfg.name = "r"}) {
  return(%a) : tensor<*xf32>
}
