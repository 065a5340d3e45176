@problemName demo
@univariate true
@classLabel true a
@data
4.6,8.6,1.3,8.5,2.8:a
3.8,7.4,3.7,4.9,0.2:a
6.8,4.8,3.0,7.1,2.7:a
4.1,1.2,3.6,1.8,2.4:a
6.8,2.5,4.4,8.8,8.7:a
6.5,4.9,2.5,1.4,8.7:a
