// Two rewrites for equality saturation. On `a * b + c * a`, the second matches only after the first has applied.

// a * b is b * a.
pdl.pattern @swap : benefit(1) {
  %type = pdl.type
  %a = pdl.operand
  %b = pdl.operand
  %product = pdl.operation "stablehlo.multiply"(%a, %b : !pdl.value, !pdl.value) -> (%type : !pdl.type)
  pdl.rewrite %product {
    %swapped = pdl.operation "stablehlo.multiply"(%b, %a : !pdl.value, !pdl.value) -> (%type : !pdl.type)
    pdl.replace %product with %swapped
  }
}

// a * b + a * c is a * (b + c), up to rounding.
pdl.pattern @factor : benefit(1) {
  %type = pdl.type
  %a = pdl.operand
  %b = pdl.operand
  %c = pdl.operand
  %left = pdl.operation "stablehlo.multiply"(%a, %b : !pdl.value, !pdl.value) -> (%type : !pdl.type)
  %ab = pdl.result 0 of %left
  %right = pdl.operation "stablehlo.multiply"(%a, %c : !pdl.value, !pdl.value) -> (%type : !pdl.type)
  %ac = pdl.result 0 of %right
  %sum = pdl.operation "stablehlo.add"(%ab, %ac : !pdl.value, !pdl.value) -> (%type : !pdl.type)
  pdl.rewrite %sum {
    %inner = pdl.operation "stablehlo.add"(%b, %c : !pdl.value, !pdl.value) -> (%type : !pdl.type)
    %bc = pdl.result 0 of %inner
    %product = pdl.operation "stablehlo.multiply"(%a, %bc : !pdl.value, !pdl.value) -> (%type : !pdl.type)
    pdl.replace %sum with %product
  }
}
