// RUN: tfg-opt %s --split-input-file -p tfg-trim-functions | filecheck %s

// CHECK-NOT: unused
// CHECK: tfg.func @by_name
// CHECK-NOT: unused
// CHECK: tfg.func @its_gradient
// CHECK: tfg.func @in_list
// CHECK: tfg.func @nested
// CHECK: tfg.func @same_api
// CHECK: tfg.func @registered
// CHECK: tfg.func @pinned
// CHECK-NOT: unused
module attributes {tfg.pinned_functions = ["pinned"], tfg.registered_gradients = [["Custom-1", "registered"], ["Custom-2", "unused"]]} {
  tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
    %c0 = by_name name("a") {_gradient_op_type = "Custom-1"}
    %c1 = Unknown name("b") {fs = [#tf_type.func<@in_list, {g = #tf_type.func<@nested, {}>}>]}
  }
  tfg.func @by_name() attributes {gradient = @its_gradient} {
    return
  }
  tfg.func @unused() attributes {gradient = @unused_gradient} {
    return
  }
  tfg.func @its_gradient() {
    return
  }
  tfg.func @in_list() attributes {tf.api_implements = "api"} {
    return
  }
  tfg.func @nested() {
    return
  }
  tfg.func @same_api() attributes {tf.api_implements = "api"} {
    return
  }
  tfg.func @registered() {
    return
  }
  tfg.func @pinned() {
    return
  }
  tfg.func @unused_gradient() attributes {tf.api_implements = "other"} {
    return
  }
}

// -----

// A library without a graph stays whole.
// CHECK: tfg.func @alone
tfg.func @alone() {
  return
}
