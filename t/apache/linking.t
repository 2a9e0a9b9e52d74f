#!/usr/bin/perl
# A linked class is kept between requests, but each request gets the one that its own classes call for.
use strict;
use warnings FATAL => 'all';

use Apache::TestRequest qw(GET_BODY);
use Test::More;
use lib 't/lib';
use Site qw(script);

# Gives a function that runs the page with one of the variants included first.
sub page_with_variants {
    my ( $name, $code, %variants ) = @_;
    script( "linking/$name-$_", $variants{$_} ) for keys %variants;
    script( "linking/$name-class", $code );
    my $url = script( "linking/$name",
        "ini_set('display_errors', 1); ini_set('html_errors', 0); require \"$name-\$_GET[v].php\"; require '$name-class.php';" );
    return sub { GET_BODY("$url?v=$_[0]") };
}

my $parents = page_with_variants(
    'parents',
    'class Child extends Base { use Part; public $own = 3; } echo json_encode(new Child), Child::$runs++;',
    one => 'class Base { public $a = 1; } trait Part { static $runs = 0; }',
    two => 'class Base { public $b = 2, $own = 0; } trait Part { static $runs = 5; }'
);
for ( 1 .. 3 ) {
    is( $parents->('one'), '{"a":1,"own":3}0', 'the first parent and trait' );
    is( $parents->('two'), '{"b":2,"own":3}5', 'the second parent and trait' );
}

my $methods = page_with_variants(
    'methods',
    'class Child extends Base { function name() { return "own"; } } echo (new Child)->ask(), (int) (new ReflectionMethod("Child", "name"))->hasPrototype();',
    open   => 'class Base { function name() {} function ask() { return $this->name(); } }',
    hidden => 'class Base { private function name() { return "private"; } function ask() { return $this->name(); } }'
);
for ( 1 .. 3 ) {
    is( $methods->('open'),   'own1',     'a method that overrides one' );
    is( $methods->('hidden'), 'private0', 'the same method, where it does not' );
}

script( 'linking/maker', 'class Maker { function make(): Animal {} }' );
my $variance = page_with_variants(
    'variance',
    'require "maker.php"; class DogMaker extends Maker { function make(): Dog {} } echo "linked";',
    related   => 'class Animal {} class Dog extends Animal {}',
    unrelated => 'class Animal {} class Dog {}',
    late      => 'spl_autoload_register(function ($name) { echo "$name "; require_once "variance-related.php"; });'
);
for ( 1 .. 3 ) {
    is( $variance->('related'), 'linked', 'a return type that fits' );
    like( $variance->('unrelated'), qr/must[ ]be[ ]compatible[ ]with[ ]Maker::make/x, 'the same names, unrelated' );
    is( $variance->('late'), 'Dog linked', 'the classes are autoloaded for the check' );
}

my $tentative = page_with_variants( 'tentative', 'class Bag implements Countable { function count() {} }', none => q{} );
like( $tentative->('none'), qr/Deprecated:[ ]Return[ ]type[ ]of[ ]Bag::count/x, 'a deprecation every time' ) for 1 .. 3;

done_testing();
