// RUN: tfg-opt %s --split-input-file -p tfg-constant-folding | filecheck %s

// A chain folds under its last name, keeps its control edges, and leaves no orphans.
// CHECK-LABEL: producer = 100,
// CHECK-NEXT: %[[W:.*]] = NoOp name("wait")
// CHECK-NEXT: Const [%[[W]]] name("out") {dtype = f32, value = dense<-5.000000e+00>
// CHECK-NEXT: }
module {
  tfg.graph #tf_type.version<producer = 100, min_consumer = 0> {
    %ctl = NoOp name("wait")
    %Const, %ctl_0 = Const [%ctl] name("Const") {dtype = f32, value = dense<2.000000e+00> : tensor<f32>} : () -> (tensor<*xf32>)
    %Const_1, %ctl_2 = Const name("Const_1") {dtype = f32, value = dense<3.000000e+00> : tensor<f32>} : () -> (tensor<*xf32>)
    %AddV2, %ctl_3 = AddV2(%Const, %Const_1) name("AddV2") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
    %Neg, %ctl_4 = Neg(%AddV2) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
}

// -----

// A feed, a default, a failure, an inexact result and a large result all stay.
// CHECK-LABEL: producer = 101,
// CHECK: Neg({{.*}}name("of_feed")
// CHECK: Neg({{.*}}name("of_default")
// CHECK: FloorDiv(
// CHECK: Exp(
// CHECK: Sum(
// CHECK: Fill(
module attributes {tfg.interface = [{name = "user", role = "user", feeds = ["fed:0"], fetches = ["of_feed:0", "of_default:0", "FloorDiv:0", "Exp:0", "Sum:0", "Fill:0"]}]} {
  tfg.graph #tf_type.version<producer = 101, min_consumer = 0> {
    %Const, %ctl = Const name("Const") {dtype = f32, value = dense<1.000000e+00> : tensor<f32>} : () -> (tensor<*xf32>)
    %Const_0, %ctl_1 = Const name("Const_1") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
    %Const_2, %ctl_3 = Const name("fed") {dtype = f32, value = dense<1.000000e+00> : tensor<f32>} : () -> (tensor<*xf32>)
    %Neg, %ctl_4 = Neg(%Const_2) name("of_feed") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %PlaceholderWithDefault, %ctl_5 = PlaceholderWithDefault(%Const) name("PlaceholderWithDefault") {dtype = f32, shape = #tf_type.shape<>} : (tensor<*xf32>) -> (tensor<*xf32>)
    %Neg_6, %ctl_7 = Neg(%PlaceholderWithDefault) name("of_default") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %FloorDiv, %ctl_8 = FloorDiv(%Const_0, %Const_0) name("FloorDiv") {T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %Exp, %ctl_9 = Exp(%Const) name("Exp") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %Const_10, %ctl_11 = Const name("Const_2") {dtype = f32, value = dense<[1.000000e+08, 1.000000e+00, -1.000000e+08]> : tensor<3xf32>} : () -> (tensor<*xf32>)
    %Sum, %ctl_12 = Sum(%Const_10, %Const_0) name("Sum") {T = f32, Tidx = i32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %Const_13, %ctl_14 = Const name("Const_3") {dtype = i32, value = dense<1000> : tensor<2xi32>} : () -> (tensor<*xi32>)
    %Fill, %ctl_15 = Fill(%Const_13, %Const) name("Fill") {T = f32, index_type = i32} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}

// -----

// A known part of a shape folds, and a Reshape with one unknown size gets -1.
// CHECK-LABEL: producer = 102,
// CHECK-NOT: Shape(
// CHECK: name("width") {dtype = i32, value = dense<3>
// CHECK: name("out/shape") {dtype = i32, value = dense<[-1, 6]>
module {
  tfg.graph #tf_type.version<producer = 102, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<-1x2x3>} : () -> (tensor<*xf32>)
    %Shape, %ctl_0 = Shape(%Placeholder) name("Shape") {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
    %Const, %ctl_1 = Const name("Const") {dtype = i32, value = dense<2> : tensor<i32>} : () -> (tensor<*xi32>)
    %Gather, %ctl_2 = Gather(%Shape, %Const) name("width") {Tindices = i32, Tparams = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %Const_3, %ctl_4 = Const name("Const_1") {dtype = i32, value = dense<0> : tensor<i32>} : () -> (tensor<*xi32>)
    %Gather_5, %ctl_6 = Gather(%Shape, %Const_3) name("Gather") {Tindices = i32, Tparams = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %Const_7, %ctl_8 = Const name("Const_2") {dtype = i32, value = dense<6> : tensor<i32>} : () -> (tensor<*xi32>)
    %Pack, %ctl_9 = Pack(%Gather_5, %Const_7) name("Pack") {N = 2 : i64, T = i32} : (tensor<*xi32>, tensor<*xi32>) -> (tensor<*xi32>)
    %Reshape, %ctl_10 = Reshape(%Placeholder, %Pack) name("out") {T = f32, Tshape = i32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
  }
}

// -----

// A Reshape keeps its computed shape if another size is 0, or if the counts may differ.
// CHECK-LABEL: producer = 103,
// CHECK: Reshape(%{{.*}}, %Shape{{.*}}name("empty")
// CHECK: Reshape(%{{.*}}, %Shape{{.*}}name("unrelated")
module {
  tfg.graph #tf_type.version<producer = 103, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<-1x0>} : () -> (tensor<*xf32>)
    %Shape, %ctl_0 = Shape(%Placeholder) name("Shape") {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
    %Reshape, %ctl_1 = Reshape(%Placeholder, %Shape) name("empty") {T = f32, Tshape = i32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
    %Placeholder_2, %ctl_3 = Placeholder name("y") {dtype = f32, shape = #tf_type.shape<-1x2>} : () -> (tensor<*xf32>)
    %Placeholder_4, %ctl_5 = Placeholder name("z") {dtype = f32, shape = #tf_type.shape<-1x2>} : () -> (tensor<*xf32>)
    %Shape_6, %ctl_7 = Shape(%Placeholder_4) name("Shape_1") {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
    %Reshape_8, %ctl_9 = Reshape(%Placeholder_2, %Shape_6) name("unrelated") {T = f32, Tshape = i32} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
  }
}

// -----

// The shape of a value that may be dead, or that is checked, still waits for it.
// CHECK-LABEL: producer = 104,
// CHECK: %{{.*}}, %[[A:.*]] = Identity(%Switch#1)
// CHECK: Const [%[[A]]] name("of_branch")
// CHECK: %{{.*}}, %[[C:.*]] = CheckNumerics
// CHECK: Const [%[[C]]] name("of_check")
module {
  tfg.graph #tf_type.version<producer = 104, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (tensor<*xf32>)
    %Placeholder_0, %ctl_1 = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (tensor<*xi1>)
    %Switch:2, %ctl_2 = Switch(%Placeholder, %Placeholder_0) name("Switch") {T = f32} : (tensor<*xf32>, tensor<*xi1>) -> (tensor<*xf32>, tensor<*xf32>)
    %Shape, %ctl_3 = Shape(%Switch#1) name("of_branch") {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
    %CheckNumerics, %ctl_4 = CheckNumerics(%Placeholder) name("CheckNumerics") {T = f32, message = ""} : (tensor<*xf32>) -> (tensor<*xf32>)
    %Shape_5, %ctl_6 = Shape(%CheckNumerics) name("of_check") {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
  }
}

// -----

// A Switch on a constant goes with its dead branch, and the Merge keeps its name and index.
// CHECK-LABEL: producer = 105,
// CHECK-NOT: {{Switch\(|Neg\(}}
// CHECK: Square(
// CHECK: value = dense<1> : tensor<i32>
// CHECK: IdentityN({{.*}}name("out")
module {
  tfg.graph #tf_type.version<producer = 105, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<>} : () -> (tensor<*xf32>)
    %Const, %ctl_0 = Const name("Const") {dtype = i1, value = dense<true> : tensor<i1>} : () -> (tensor<*xi1>)
    %Switch:2, %ctl_1 = Switch(%Placeholder, %Const) name("Switch") {T = f32} : (tensor<*xf32>, tensor<*xi1>) -> (tensor<*xf32>, tensor<*xf32>)
    %Neg, %ctl_2 = Neg(%Switch#0) name("Neg") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %Square, %ctl_3 = Square(%Switch#1) name("Square") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %Merge:2, %ctl_4 = Merge(%Neg, %Square) name("out") {N = 2 : i64, T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xi32>)
  }
}

// -----

// A dead value that is fetched stays dead.
// CHECK-LABEL: producer = 106,
// CHECK: Switch(
// CHECK: Neg(%Switch#0) name("out")
module {
  tfg.graph #tf_type.version<producer = 106, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<>} : () -> (tensor<*xf32>)
    %Const, %ctl_0 = Const name("Const") {dtype = i1, value = dense<true> : tensor<i1>} : () -> (tensor<*xi1>)
    %Switch:2, %ctl_1 = Switch(%Placeholder, %Const) name("Switch") {T = f32} : (tensor<*xf32>, tensor<*xi1>) -> (tensor<*xf32>, tensor<*xf32>)
    %Neg, %ctl_2 = Neg(%Switch#0) name("out") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  }
}

// -----

// A dead input stays if a side effect runs only for its sake.
// CHECK-LABEL: producer = 107,
// CHECK: Assert(
// CHECK: Merge(
module {
  tfg.graph #tf_type.version<producer = 107, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<>} : () -> (tensor<*xf32>)
    %Placeholder_0, %ctl_1 = Placeholder name("p") {dtype = i1, shape = #tf_type.shape<>} : () -> (tensor<*xi1>)
    %ctl_2 = Assert(%Placeholder_0, %Placeholder) name("Assert") {T = [f32]} : tensor<*xi1>, tensor<*xf32>
    %Const, %ctl_3 = Const name("Const") {dtype = i1, value = dense<true> : tensor<i1>} : () -> (tensor<*xi1>)
    %Switch:2, %ctl_4 = Switch(%Placeholder, %Const) name("Switch") {T = f32} : (tensor<*xf32>, tensor<*xi1>) -> (tensor<*xf32>, tensor<*xf32>)
    %Neg, %ctl_5 = Neg(%Switch#0) [%ctl_2] name("Neg") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    %Merge:2, %ctl_6 = Merge(%Neg, %Switch#1) name("out") {N = 2 : i64, T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>, tensor<*xi32>)
  }
}

// -----

// An If or a Case on a constant becomes a call.
// CHECK-LABEL: producer = 108,
// CHECK: StatefulPartitionedCall({{.*}}name("if") {{.*}}@square
// CHECK: = PartitionedCall({{.*}}name("case") {{.*}}@negate
module {
  tfg.graph #tf_type.version<producer = 108, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<>} : () -> (tensor<*xf32>)
    %Const, %ctl_0 = Const name("Const") {dtype = i1, value = dense<false> : tensor<i1>} : () -> (tensor<*xi1>)
    %If, %ctl_1 = If(%Const, %Placeholder) name("if") {Tcond = i1, Tin = [f32], Tout = [f32], else_branch = #tf_type.func<@square, {}>, then_branch = #tf_type.func<@negate, {}>} : (tensor<*xi1>, tensor<*xf32>) -> (tensor<*xf32>)
    %Const_2, %ctl_3 = Const name("Const_1") {dtype = i32, value = dense<7> : tensor<i32>} : () -> (tensor<*xi32>)
    %StatelessCase, %ctl_4 = StatelessCase(%Const_2, %Placeholder) name("case") {Tin = [f32], Tout = [f32], branches = [#tf_type.func<@square, {}>, #tf_type.func<@negate, {}>]} : (tensor<*xi32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
  tfg.func @negate(%a: tensor<*xf32> {tfg.name = "a"})
      -> (tensor<*xf32> {tfg.name = "r"}) {
    %Neg, %ctl = Neg(%a) name("Neg") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    return(%Neg) : tensor<*xf32>
  }
  tfg.func @square(%a: tensor<*xf32> {tfg.name = "a"})
      -> (tensor<*xf32> {tfg.name = "r"}) {
    %Square, %ctl = Square(%a) name("Square") {T = f32} : (tensor<*xf32>) -> (tensor<*xf32>)
    return(%Square) : tensor<*xf32>
  }
}
