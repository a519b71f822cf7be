// RUN: tfg-opt %s --split-input-file --verify-diagnostics -t pbtxt | filecheck %s

// The op's own dialect verifies it.
// CHECK: arith.addf: result 'result' at position 0 does not verify
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %a = arith.constant 1.0 : f32
  %b = "arith.addf"(%a, %a) : (f32, f32) -> f64
}

// -----

// A node within its regions is verified too.
// CHECK: test.op: node 'n' (Neg): it has 0 data inputs
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  "test.op"() ({
    %n:2 = tfg.Neg name("n") {T = f32} : () -> (tensor<*xf32>)
    "test.termop"() : () -> ()
  }) : () -> ()
}

// -----

// It cannot reach out of the graph.
// CHECK: arith.negf: operand 0 is not a value of this graph or function
%a = arith.constant 1.0 : f32
"tfg.graph"() <{version = #tf_type.version<producer = 2474, min_consumer = 0>}> ({
  %b = arith.negf %a : f32
}) : () -> ()

// -----

// An export names the op that is in the way.
// CHECK: function 'f' holds arith.constant, which is not a TensorFlow op and cannot be exported
tfg.func @f() -> (tensor<2xf32> {tfg.name = "r"}) {
  %one = arith.constant dense<1.0> : tensor<2xf32>
  return(%one) : tensor<2xf32>
}
