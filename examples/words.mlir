// Hashes each word into one of four buckets, and looks up the bucket's score.
tfg.graph #tf_type.version<producer = 2474, min_consumer = 0> {
  %words, %c0 = Placeholder name("words") {dtype = !tf_type.string, shape = #tf_type.shape<-1>} : () -> (tensor<*x!tf_type.string>)
  %hash, %c1 = StringToHashBucketFast(%words) name("hash") {num_buckets = 4} : (tensor<*x!tf_type.string>) -> (tensor<*xi64>)
  %table, %c2 = Const name("table") {dtype = f32, value = dense<[0.5, -1.0, 2.0, 0.0]> : tensor<4xf32>} : () -> (tensor<*xf32>)
  %scores, %c3 = Gather(%table, %hash) name("scores") {Tindices = i64, Tparams = f32} : (tensor<*xf32>, tensor<*xi64>) -> (tensor<*xf32>)
}
