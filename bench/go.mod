module github.com/tenon/tenon/bench

go 1.26.0
