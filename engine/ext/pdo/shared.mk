# PDO itself needs no library; its drivers do.
