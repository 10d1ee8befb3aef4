module worldgate.invalid/worldgate

go 1.26.0
