// SPDX-License-Identifier: GPL-2.0-only

// A static Go program, which LD_PRELOAD cannot reach, with one TCP connection.
//
//	probe connect|accept ADDRESS [stubborn]
//
// It sends a byte to the peer, and then the name of its socket's controller.
// A stubborn one first sets its own controller and TOS, before and after connecting.
package main

import (
	"context"
	"fmt"
	"net"
	"os"
	"syscall"
	"unsafe"
)

const ownTOS = 0x20

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func insist(fd uintptr) {
	if len(os.Args) < 4 {
		return
	}
	must(syscall.SetsockoptString(int(fd), syscall.IPPROTO_TCP, syscall.TCP_CONGESTION, "reno"))
	must(syscall.SetsockoptInt(int(fd), syscall.IPPROTO_IP, syscall.IP_TOS, ownTOS))
	syscall.SetsockoptInt(int(fd), syscall.IPPROTO_IPV6, syscall.IPV6_TCLASS, ownTOS)
}

func control(_, _ string, raw syscall.RawConn) error {
	return raw.Control(insist)
}

func open() (net.Conn, error) {
	if os.Args[1] == "connect" {
		return (&net.Dialer{Control: control}).Dial("tcp", os.Args[2])
	}
	config := net.ListenConfig{Control: control}
	listener, err := config.Listen(context.Background(), "tcp", os.Args[2])
	must(err)
	fmt.Println(listener.Addr().(*net.TCPAddr).Port)
	return listener.Accept()
}

func main() {
	conn, err := open()
	must(err)
	raw, err := conn.(*net.TCPConn).SyscallConn()
	must(err)

	var name [16]byte
	size := uint32(len(name))
	must(raw.Control(insist))
	_, err = conn.Write([]byte{0})
	must(err)
	must(raw.Control(func(fd uintptr) {
		syscall.Syscall6(syscall.SYS_GETSOCKOPT, fd, syscall.IPPROTO_TCP, syscall.TCP_CONGESTION,
			uintptr(unsafe.Pointer(&name)), uintptr(unsafe.Pointer(&size)), 0)
	}))
	_, err = conn.Write(name[:])
	must(err)
}
