// RUN: tfg-opt %s -p tfg-shape-inference 2>%t | filecheck %s
// RUN: not tfg-opt %s -p 'tfg-shape-inference{strict=true}' 2>>%t
// RUN: filecheck %s --check-prefix SAYS < %t
// SAYS: warning: node 'sum' (AddV2): shapes contradict: sizes [2, 3] differ
// SAYS: error: {{.*}}node 'sum' (AddV2): shapes contradict

// A contradiction is reported with its node.
// CHECK-LABEL: producer = 100,
// CHECK: name("sum") {{.*}} -> (tensor<*xf32>)
module {
  tfg.graph #tf_type.version<producer = 100, min_consumer = 0> {
    %Placeholder, %ctl = Placeholder name("x") {dtype = f32, shape = #tf_type.shape<2>} : () -> (tensor<*xf32>)
    %Placeholder_0, %ctl_1 = Placeholder name("y") {dtype = f32, shape = #tf_type.shape<3>} : () -> (tensor<*xf32>)
    %AddV2, %ctl_2 = AddV2(%Placeholder, %Placeholder_0) name("sum") {T = f32} : (tensor<*xf32>, tensor<*xf32>) -> (tensor<*xf32>)
  }
}
