// RUN: tfg-opt %s --split-input-file -p tfg-propagate-const | filecheck %s
// RUN: tfg-opt %s --split-input-file -p tfg-propagate-const,tfg-propagate-const | filecheck %s

// Equal calls share a copy. The original stays for the caller whose constant is fed.
// CHECK-LABEL: producer = 1,
// CHECK: name("if") {{.*}}else_branch = #tf_type.func<@neg_const_0, {}>, then_branch = #tf_type.func<@neg_const_0, {}>
// CHECK: name("case") {{.*}}branches = [#tf_type.func<@neg_const_0, {}>, #tf_type.func<@missing, {}>]
// CHECK: name("open") {{.*}}branches = [#tf_type.func<@neg, {}>]
// CHECK: @neg(%a:
// CHECK-NEXT: ->
// CHECK-NEXT: Neg(%a)
// CHECK: @neg_const_0(%a:
// CHECK: %[[C:.*]], %{{.*}} = Const {{.*}}dense<7>
// CHECK-NEXT: Neg(%[[C]])
module attributes {tfg.interface = [{feeds = ["fed"], fetches = ["if", "case", "open"]}]} {
  tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {
    %p, %c0 = Placeholder name("p") {dtype = i32} : () -> (tensor<*xi32>)
    %k, %c1 = Const name("k") {dtype = i32, value = dense<7> : tensor<i32>} : () -> (tensor<*xi32>)
    %i, %c2 = Identity(%k) name("copy") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
    %f, %c3 = Identity(%k) name("fed") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
    %a, %c4 = If(%p, %k) name("if") {Tcond = i32, Tin = [i32], Tout = [i32], then_branch = #tf_type.func<@neg, {}>, else_branch = #tf_type.func<@neg, {}>} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %b, %c5 = StatelessCase(%p, %i) name("case") {Tin = [i32], Tout = [i32], branches = [#tf_type.func<@neg, {}>, #tf_type.func<@missing, {}>]} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %c, %c6 = Case(%p, %f) name("open") {Tin = [i32], Tout = [i32], branches = [#tf_type.func<@neg, {}>]} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
  }
  tfg.func @neg(%a: tensor<*xi32> {tfg.name = "a"}) -> (tensor<*xi32> {tfg.name = "b"}) {
    %n, %c = Neg(%a) name("n") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
    return(%n) : tensor<*xi32>
  }
}

// -----

// The counter varies and stays an argument. The step enters the loop, and goes around it; where the
// loop follows a side effect, the constant waits for the loop.
// CHECK-LABEL: producer = 2,
// CHECK: %[[W:.*]]:2, %{{.*}} = While{{.*}}body = #tf_type.func<@step_const_0, {}>, cond = #tf_type.func<@below_const_0, {}>
// CHECK-NEXT: %[[AROUND:.*]], %{{.*}} = Const name("loop/constant")
// CHECK: %{{.*}}:2, %[[DONE:.*]] = While(%[[W]]#0, %[[AROUND]]) [%{{.*}}] name("ordered"){{.*}}@step_const_0
// CHECK-NEXT: Const [%[[DONE]]] name("ordered/constant")
// CHECK-NOT: @step(
// CHECK: tfg.func @step_const_0
// CHECK: %[[STEP:.*]], %{{.*}} = Const {{.*}}dense<3>
// CHECK: %[[SUM:.*]], %{{.*}} = AddV2(%i, %[[STEP]])
// CHECK: return(%[[SUM]], %by)
tfg.graph #tf_type.version<producer = 2, min_consumer = 0> {
  %k, %c0 = Const name("k") {dtype = i32, value = dense<3> : tensor<i32>} : () -> (tensor<*xi32>)
  %w:2, %c1 = While(%k, %k) name("loop") {T = [i32, i32], cond = #tf_type.func<@below, {}>, body = #tf_type.func<@step, {}>} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>, tensor<*xi32>)
  %c2 = Unknown name("effect")
  %v:2, %c3 = While(%w#0, %w#1) [%c2] name("ordered") {T = [i32, i32], cond = #tf_type.func<@below, {}>, body = #tf_type.func<@step, {}>} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>, tensor<*xi32>)
  %o, %c4 = Neg(%v#1) name("out") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
}
tfg.func @below(%i: tensor<*xi32> {tfg.name = "i"}, %by: tensor<*xi32> {tfg.name = "by"}) -> (tensor<*xi1> {tfg.name = "go"}) {
  %l, %c = Less(%i, %by) name("less") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi1>)
  return(%l) : tensor<*xi1>
}
tfg.func @step(%i: tensor<*xi32> {tfg.name = "i"}, %by: tensor<*xi32> {tfg.name = "by"})
    -> (tensor<*xi32> {tfg.name = "next"}, tensor<*xi32> {tfg.name = "same"}) {
  %s, %c0 = AddV2(%i, %by) name("sum") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
  %b, %c1 = Identity(%by) name("copy") {T = i32} : (tensor<*xi32>) -> (tensor<*xi32>)
  return(%s, %b) : tensor<*xi32>, tensor<*xi32>
}

// -----

// Swapped values are not invariant, and a resource that the body does not return is no loop value.
// CHECK-LABEL: producer = 3,
// CHECK-NOT: _const_
tfg.graph #tf_type.version<producer = 3, min_consumer = 0> {
  %k, %c0 = Const name("k") {dtype = i1, value = dense<true> : tensor<i1>} : () -> (tensor<*xi1>)
  %r, %c1 = Placeholder name("r") {dtype = !tf_type.resource} : () -> (tensor<*x!tf_type.resource>)
  %w:3, %c2 = While(%k, %k, %r) name("loop") {T = [i1, i1, !tf_type.resource], cond = #tf_type.func<@swap, {}>, body = #tf_type.func<@swap, {}>} : (tensor<*xi1>, tensor<*xi1>, tensor<*x!tf_type.resource>) -> (tensor<*xi1>, tensor<*xi1>, tensor<*x!tf_type.resource>)
}
tfg.func @swap(%a: tensor<*xi1> {tfg.name = "a"}, %b: tensor<*xi1> {tfg.name = "b"}, %r: tensor<*x!tf_type.resource> {tfg.name = "r"})
    -> (tensor<*xi1> {tfg.name = "x"}, tensor<*xi1> {tfg.name = "y"}) {
  return(%b, %a) : tensor<*xi1>, tensor<*xi1>
}
