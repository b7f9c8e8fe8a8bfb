#F scan.spec
#E 1700000000

#S 1  ascan  th 0 1  1 1
#N 2
#L th  det
0 5
1 6

#S 2  ascan  th 0 1  1 1
#N 2
#L th  det
#C aborted

#S 1  ascan  tth 10 12  4 1
#N 4
#L Two Theta  sig  det  det
10 2 1200 1200
@A 1 2\
 3
10.5 2 3400 3400
#C a remark
11 2 560 560
11.5 None 70 70
12 2 890 890

#S 3  mca
#@CHANN 5 2 6 1
#N 1
#L seconds
1
@A 1200 3400 560\
 70 890
