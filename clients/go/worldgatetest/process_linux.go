package worldgatetest

import "syscall"

func init() { tiedToParent = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM} }
