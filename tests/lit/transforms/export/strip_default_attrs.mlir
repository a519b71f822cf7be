// RUN: tfg-opt %s -p tfg-strip-default-attrs | filecheck %s

// Other values stay, and so does a node with no known signature.
// CHECK: name("x") {dtype = f32}
// CHECK: name("old") {dtype = f32, shape = #tf_type.shape<>}
// CHECK: name("relu") :
// CHECK: name("sum") {T = f32, keep_dims = true}
// CHECK: name("custom") {keep_dims = false}
tfg.graph #tf_type.version<producer = 21, min_consumer = 0> {
  %x, %c0 = Placeholder name("x") {dtype = f32} : () -> (tensor<*xf32>)
  %o, %c1 = Placeholder name("old") {dtype = f32, shape = #tf_type.shape<>} : () -> (tensor<*xf32>)
  %r, %c2 = LeakyRelu(%x) name("relu") {alpha = 0.2 : f32} : (tensor<*xf32>) -> (tensor<*xf32>)
  %i, %c3 = Rank(%x) name("rank") {T = f32} : (tensor<*xf32>) -> (tensor<*xi32>)
  %s, %c4 = Sum(%x, %i) name("sum") {T = f32, Tidx = i32, keep_dims = true} : (tensor<*xf32>, tensor<*xi32>) -> (tensor<*xf32>)
  %c5 = Custom name("custom") {keep_dims = false}
}
