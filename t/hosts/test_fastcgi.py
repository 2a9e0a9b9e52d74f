"""The FastCGI protocol, as zlife-cgi speaks it."""

import socket

from cluster import free_port, wait_for
from support import (ABORT, BEGIN, BUILD, END, GET_VALUES, PARAMS, STDIN, UNKNOWN_TYPE, VALUES, Case, begin, fetch,
                     pairs, read_record, read_reply, record)


class Protocol(Case):
    def setUp(self) -> None:
        super().setUp()
        self.write("echo.php", "<?php echo PHP_SAPI, ' ', file_get_contents('php://input'), $_SERVER['LONG'] ?? '';")
        self.server = self.start(BUILD / "zlife-cgi", "-n", "-b", self.folder / "www.sock")
        self.eventually((self.folder / "www.sock").exists)

    def test_records_may_be_split_and_padded(self) -> None:
        variables = pairs(self.variables("/echo.php") | {"LONG": "x" * 300, "CONTENT_LENGTH": "4"})
        pieces = [record(PARAMS, variables[start:start + 7], padding=3) for start in range(0, len(variables), 7)]
        body = record(STDIN, b"ab", padding=255) + record(STDIN, b"cd") + record(STDIN)
        connection = self.connect()
        for byte in begin() + b"".join(pieces) + record(PARAMS) + body:
            connection.send(bytes([byte]))
        self.assertEqual(read_reply(connection).body, "cgi-fcgi abcd" + "x" * 300)
        self.assertEqual(read_record(connection), (0, b""))

    def test_a_kept_connection_carries_requests_sent_ahead(self) -> None:
        connection = self.connect()
        connection.sendall(self.request("/echo.php", True, LONG="1") + self.request("/echo.php", True, LONG="2"))
        self.assertEqual([read_reply(connection).body for _ in range(2)], ["cgi-fcgi 1", "cgi-fcgi 2"])
        connection.sendall(self.request("/echo.php"))
        self.assertEqual(read_reply(connection).body, "cgi-fcgi ")

    def test_idle_connections_take_no_thread(self) -> None:
        for _ in range(100):
            self.connect()
        self.assertEqual(self.ask("/echo.php").body, "cgi-fcgi ")

    def test_management_records_are_answered(self) -> None:
        connection = self.connect()
        connection.sendall(record(GET_VALUES, pairs({"FCGI_MPXS_CONNS": "", "FCGI_MAX_REQS": "", "OTHER": ""}), 0))
        self.assertEqual(read_record(connection), (VALUES, pairs({"FCGI_MPXS_CONNS": "0", "FCGI_MAX_REQS": "8"})))
        connection.sendall(record(77, b"abc", 0))
        self.assertEqual(read_record(connection), (UNKNOWN_TYPE, bytes([77]) + bytes(7)))

    def test_what_it_cannot_do_is_refused_by_the_protocol(self) -> None:
        for sent, outcome in (begin(role=2), 3), (begin() + begin(request=2), 1), (begin() + record(ABORT), 0):
            with self.connect() as connection:
                connection.sendall(sent)
                self.assertEqual(read_record(connection), (END, bytes([0, 0, 0, 0, outcome, 0, 0, 0])))

    def test_a_malformed_record_closes_that_connection_only(self) -> None:
        bystander = self.connect()
        malformed = [
            b"GET / HTTP/1.1\r\n\r\n",
            record(BEGIN, b"\0\1"),
            begin() + record(STDIN, b"early"),
            begin() + record(PARAMS, b"\x05\x05ab") + record(PARAMS),
            begin() + record(PARAMS, b"\xff\xff\xff\xff\xff\xff\xff\xffab") + record(PARAMS),
            begin() + record(PARAMS, b"\x01\x80") + record(PARAMS),
            begin() + record(PARAMS, bytes(65535)) * 16 + record(PARAMS, bytes(100))[:8],
            record(GET_VALUES, b"\x7f\x7f", 0),
        ]
        for sent in malformed:
            connection = self.connect()
            connection.sendall(sent)
            self.assertEqual(read_record(connection), (0, b""), sent[:40])
        bystander.sendall(self.request("/echo.php"))
        self.assertEqual(read_reply(bystander).body, "cgi-fcgi ")

    def test_a_request_without_a_script_is_not_found(self) -> None:
        connection = self.connect()
        connection.sendall(begin() + record(PARAMS) + record(STDIN))
        for reply in read_reply(connection), self.ask("/none.php"), self.ask("/"):
            self.assertIn("Status: 404 Not Found", reply.head)
            self.assertEqual(reply.body, "No input file specified.\n")

    def test_a_signal_lets_the_running_request_finish(self) -> None:
        self.write("slow.php", "<?php touch('began'); usleep(300000); echo 'done';")
        connection = self.send("/slow.php")
        self.eventually((self.folder / "began").exists)
        self.server.terminate()
        self.assertEqual(read_reply(connection).body, "done")
        self.assertEqual(self.server.wait(30), 0)


class Listening(Case):
    def test_it_serves_nginx_over_tcp(self) -> None:
        self.write("index.php", "<?php echo $_GET['a'], getenv('SERVER_PROTOCOL');")
        port = free_port()
        self.start(BUILD / "zlife-cgi", "-n", "-b", f"127.0.0.1:{port}")
        wait_for(port)
        self.assertEqual(fetch(self.nginx(f"127.0.0.1:{port}"), "/index.php?a=1"), (200, b"1HTTP/1.1"))

    def test_without_fix_pathinfo_a_longer_path_leads_to_no_script(self) -> None:
        self.write("upload.jpg", "<?php echo 'ran';")
        self.start(BUILD / "zlife-cgi", "-n", "-dcgi.fix_pathinfo=0", "-b", self.folder / "www.sock")
        self.eventually((self.folder / "www.sock").exists)
        self.assertEqual(self.ask("/upload.jpg/x.php").body, "No input file specified.\n")

    def test_it_takes_a_socket_as_standard_input(self) -> None:
        self.write("index.php", "<?php echo 'spawned';")
        with socket.create_server(str(self.folder / "www.sock"), family=socket.AF_UNIX) as listener:
            self.start(BUILD / "zlife-cgi", "-n", stdin=listener.fileno())
        self.assertEqual(self.ask("/index.php").body, "spawned")
