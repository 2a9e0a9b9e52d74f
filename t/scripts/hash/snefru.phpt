--TEST--
Snefru gives the same digest whole, in pieces and from a copied context
--FILE--
<?php
$context = hash_init('snefru');
hash_update($context, str_repeat('z', 33));
$copy = hash_copy($context);
hash_update($copy, 'life');
echo hash_final($copy), "\n", hash('snefru256', str_repeat('z', 33) . 'life');
--EXPECT--
657dfaa9a076e8f9891e6590b1a53ca50de52fe49fa72edf4bac8857f6bb9270
657dfaa9a076e8f9891e6590b1a53ca50de52fe49fa72edf4bac8857f6bb9270
