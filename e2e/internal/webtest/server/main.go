// Server is an HTTP and WebSocket server for a job to run. With "get URL" it is a client instead.
//
//	/        the host's name
//	/echo    a WebSocket that sends each message back
//	/bytes   as many zeros as the query's n says
//	/sink    reads the request's body
//	/quit    answers, and exits
package main

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"

	"github.com/gorilla/websocket"
)

func main() {
	if os.Args[1] == "get" {
		get(os.Args[2])
		return
	}
	listener, err := net.Listen("tcp", os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("ready on", listener.Addr())
	http.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		name, _ := os.Hostname()
		fmt.Fprint(w, name)
	})
	http.HandleFunc("/echo", echo)
	http.HandleFunc("/bytes", zeros)
	http.HandleFunc("/sink", func(_ http.ResponseWriter, r *http.Request) {
		buffer := make([]byte, 256<<10)
		for err := error(nil); err == nil; {
			_, err = r.Body.Read(buffer)
		}
	})
	http.HandleFunc("/quit", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "3")
		fmt.Fprint(w, "bye")
		_ = http.NewResponseController(w).Flush()
		os.Exit(0)
	})
	log.Fatal(http.Serve(listener, nil))
}

func get(url string) {
	response, err := http.Get(url)
	if err != nil {
		log.Fatal(err)
	}
	if _, err := io.Copy(os.Stdout, response.Body); err != nil {
		log.Fatal(err)
	}
}

func echo(w http.ResponseWriter, r *http.Request) {
	socket, err := new(websocket.Upgrader).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer socket.Close()
	for {
		kind, message, err := socket.ReadMessage()
		if err != nil || socket.WriteMessage(kind, message) != nil {
			return
		}
	}
}

func zeros(w http.ResponseWriter, r *http.Request) {
	left, _ := strconv.Atoi(r.FormValue("n"))
	w.Header().Set("Content-Length", strconv.Itoa(left))
	block := make([]byte, 256<<10)
	for left > 0 {
		size, err := w.Write(block[:min(left, len(block))])
		if err != nil {
			return
		}
		left -= size
	}
}
