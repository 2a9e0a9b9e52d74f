--TEST--
mail() keeps a user's text out of the other headers
--INI--
sendmail_path=cat
--FILE--
<?php
mail("a@example.com\r\nBcc: b@example.com", "Hi\nX: y", 'Body', ['From' => 'c@example.com', 'X-Tag' => ['1', '2']]);
try {
    mail('a@example.com', 'Hi', 'Body', ['From' => "c@example.com\r\nBcc: b@example.com"]);
} catch (ValueError $error) {
    echo $error->getMessage(), "\n";
}
var_dump(@mail('a@example.com', 'Hi', 'Body', "X: y\r\n\r\nInjected"));
--EXPECT--
To: a@example.com  Bcc: b@example.com
Subject: Hi X: y
From: c@example.com
X-Tag: 1
X-Tag: 2

Body
Header "From" contains CRLF characters that are used as a line separator and are not allowed in the header
bool(false)
