// RUN: tfg-opt %s --split-input-file -p tfg-prune | filecheck %s

// What is fetched, run or fed stays, with its data and control inputs.
// CHECK-LABEL: producer = 1,
// CHECK-NEXT: name("x")
// CHECK-NEXT: name("unused_feed")
// CHECK-NEXT: name("before")
// CHECK-NEXT: name("out")
// CHECK-NEXT: name("target")
// CHECK-NEXT: }
module attributes {tfg.interface = [{feeds = ["unused_feed"], fetches = ["out"], targets = ["target"]}]} {
  tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
    %x, %c0 = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
    %u, %c1 = Placeholder name("unused_feed") {dtype = f32} : () -> (tensor<*xf32>)
    %dead, %c2 = Neg(%x) name("dead") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %c3 = NoOp name("before")
    %out, %c4 = Neg(%x) [%c3] name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %c5 = NoOp name("target")
    %c6 = Unknown(%dead) name("unknown") : tensor<*xf32>
  }
}

// -----

// Without an interface, whatever nothing consumes is wanted.
// CHECK-LABEL: producer = 2,
// CHECK-NEXT: name("x")
// CHECK-NEXT: name("neg")
tfg.graph #tf_type.version<producer = 2, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %n, %c1 = Neg(%x) name("neg") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
}

// -----

// A dead cycle goes, and nodes that were colocated through a removed one stay together on its device.
// CHECK-LABEL: producer = 3,
// CHECK-NEXT: NoOp name("a") {_class = ["loc:@b"]}
// CHECK-NEXT: NoOp device("/cpu:1") name("b"){{$}}
// CHECK-NEXT: }
module attributes {tfg.interface = [{targets = ["a", "b"]}]} {
  tfg.graph #tf_type.version<producer = 3, min_consumer = 0> {
    %c0 = NoOp [%c1] device("/cpu:1") name("leader")
    %c1 = NoOp [%c0] name("cycle")
    %c2 = NoOp name("a") {_class = ["loc:@leader"]}
    %c3 = NoOp name("b") {_class = ["loc:@leader"]}
  }
}

// -----

// A function keeps its control results, its side effects and its unknown ops.
// CHECK-LABEL: @effects
// CHECK-NOT: name("dead")
// CHECK: name("write")
// CHECK-NEXT: name("unknown")
// CHECK-NEXT: name("returned")
// CHECK-NEXT: return
tfg.func @effects(%v: tensor<*x!tf_type.resource> {tfg.name = "v"}, %x: tensor<*xf32> {tfg.name = "x"}) {
  %dead, %c0 = Neg(%x) name("dead") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %c1 = AssignVariableOp(%v, %x) name("write") {dtype = f32} : tensor<*x!tf_type.resource>, tensor<*xf32>
  %u, %c2 = Unknown name("unknown") : () -> (!tf_type.tensor)
  %c3 = NoOp name("returned")
  return [%c3 {tfg.name = "done"}]
}

// -----

// A dead node takes its get_result with it.
// CHECK-LABEL: @picked
// CHECK-NEXT: return
tfg.func generic @picked(%x: !tf_type.tensor {tfg.name = "x", tfg.type_attr = "T"}) {
  %n, %c0 = Neg(%x) name("dead") {T = #tf_type.placeholder<"T">} : (!tf_type.tensor) -> (!tf_type.tensor)
  %0 = get_result(%n) "y" : 0
  return
}

// -----

// What lies only behind a feed goes. The fed node keeps its name, place and device, but not its control inputs.
// CHECK-LABEL: producer = 4,
// CHECK-NEXT: Placeholder device("/cpu:0") name("cut") {dtype = f32, shape = #tf_type.shape<-1x3>}
// CHECK-NEXT: name("out")
// CHECK-NEXT: }
module attributes {tfg.interface = [{feeds = [{tensor = "cut", shape = #tf_type.shape<?x3>}], fetches = ["out", "cut"]}]} {
  tfg.graph #tf_type.version<producer = 4, min_consumer = 0> {
    %u, %c0 = Unknown name("unknown") : () -> (!tf_type.tensor)
    %cut, %c1 = Neg(%u) [%c0] device("/cpu:0") name("cut") {T = f32} : (!tf_type.tensor) -> (tensor<*xf32>)
    %out, %c2 = Exp(%cut) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
}

// -----

// A later output keeps its name too, and takes its type from a consumer.
// CHECK-LABEL: producer = 5,
// CHECK-NEXT: %[[P:.*]], %{{.*}} = Placeholder name("z/feed_1") {dtype = i32
// CHECK-NEXT: %[[Z:.*]]:2, %{{.*}} = IdentityN(%[[P]], %[[P]]) name("z")
// CHECK-NEXT: Neg(%[[Z]]#1)
// CHECK-NEXT: }
module attributes {tfg.interface = [{feeds = ["z:1"], fetches = ["out"]}]} {
  tfg.graph #tf_type.version<producer = 5, min_consumer = 0> {
    %z:3, %c0 = Unknown name("z") : () -> (!tf_type.tensor, !tf_type.tensor, !tf_type.tensor)
    %c1 = Unknown(%z#2) name("dead") : !tf_type.tensor
    %out, %c2 = Neg(%z#1) name("out") {T = i32} : (!tf_type.tensor) -> (tensor<*xi32>)
  }
}

// -----

// These fed nodes stay: one has a default, one must run, one has another output, and one is a reference.
// CHECK-LABEL: producer = 6,
// CHECK-NEXT: = Const name("default")
// CHECK-NEXT: = PlaceholderWithDefault
// CHECK-NEXT: = Neg
// CHECK-NEXT: = Unique
// CHECK-NEXT: = VariableV2
// CHECK-NEXT: = Assign
module attributes {tfg.interface = [{feeds = ["optional", "waited_for", "unique:1", "variable"], fetches = ["assign"]}]} {
  tfg.graph #tf_type.version<producer = 6, min_consumer = 0> {
    %d, %c0 = Const name("default") {dtype = f32, value = dense<1.0> : tensor<1xf32>} : () -> (tensor<*xf32>)
    %o, %c1 = PlaceholderWithDefault(%d) name("optional") {dtype = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %w, %c2 = Neg(%o) name("waited_for") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %u:2, %c3 = Unique(%o) name("unique") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>, tensor<*xi32>)
    %v, %c4 = VariableV2 name("variable") {dtype = f32} : () -> (tensor<*xf32>)
    %a, %c5 = Assign(%v, %u#0) [%c2] name("assign") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
