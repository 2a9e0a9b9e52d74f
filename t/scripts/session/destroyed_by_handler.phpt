--TEST--
A handler may destroy the session while it starts or gets a new id
--FILE--
<?php
class Handler extends SessionHandler {
    public ?string $destroysIn = 'validateId';
    function validateId($id): bool { return $this->meddle('validateId'); }
    function read($id): string {
        $this->meddle('read');
        return '';
    }
    private function meddle(string $method): bool {
        if ($this->destroysIn === $method) session_destroy();
        return true;
    }
}
ob_start();
session_save_path(getcwd());
session_set_save_handler($handler = new Handler());
session_id('chosen');
var_dump(@session_start(['use_strict_mode' => 1]));

$handler->destroysIn = null;
var_dump(session_start(['use_strict_mode' => 0]));
$handler->destroysIn = 'read';
var_dump(@session_regenerate_id());
--EXPECT--
bool(false)
bool(true)
bool(false)
