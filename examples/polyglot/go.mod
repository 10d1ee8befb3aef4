module polyglot

go 1.26.0
