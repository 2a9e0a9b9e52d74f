--TEST--
A null condition on a column with a default is kept, so that the statement reaches no other rows
--FILE--
<?php
$db = pg_connect('dbname=postgres user=postgres host=' . getenv('ZLIFE_TEST_PGSQL'));
pg_query($db, 'BEGIN; CREATE TABLE conditions (id int NOT NULL DEFAULT 9, x float8)');
echo pg_delete($db, 'conditions', ['id' => null, 'x' => 0.1 + 0.2], PGSQL_DML_STRING), "\n";
echo pg_delete($db, '"a"; DROP TABLE "b"', ['x' => 1e-9], PGSQL_DML_STRING | PGSQL_DML_ESCAPE), "\n";
--EXPECT--
DELETE FROM "conditions" WHERE "id" IS NULL AND "x"=0.30000000000000004;
DELETE FROM "a""; DROP TABLE ""b" WHERE "x"=1.0E-9;
