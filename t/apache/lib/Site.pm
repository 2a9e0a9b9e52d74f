package Site;

# Puts files on the test server's site.
use strict;
use warnings FATAL => 'all';

use Apache::Test     ();
use Apache::TestUtil qw(t_write_file);
use Exporter         qw(import);

our @EXPORT_OK = qw(page script);

# Writes a file under the document root and gives its URL.
sub page {
    my ( $name, $text ) = @_;
    t_write_file( Apache::Test::vars('documentroot') . "/$name", $text );
    return "/$name";
}

sub script {
    my ( $name, $code ) = @_;
    return page( "$name.php", "<?php $code" );
}

1;
