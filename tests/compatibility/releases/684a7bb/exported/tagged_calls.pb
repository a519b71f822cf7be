

xPlaceholder*
dtype0

ytwicex·
k

twice
a
r
firstnegatea*
T0$
secondnegate	first:r:0*
T0"
r
second:r:0
H
#
negate
a"T
r"T"	
Ttype
nNega*
TJT"

rn:y:0"ª