--TEST--
gettext finds catalogues by the request's language, and follows their plural rules and character sets
--FILE--
<?php
function show(callable $action): void {
    try {
        echo json_encode($action(), JSON_UNESCAPED_SLASHES | JSON_UNESCAPED_UNICODE), "\n";
    } catch (Throwable $e) {
        echo $e::class, ': ', $e->getMessage(), "\n";
    }
}
function catalog(string $language, array $messages, string $order = 'V'): string {
    ksort($messages, SORT_STRING);
    $count = count($messages);
    $table = $texts = '';
    foreach ([...array_keys($messages), ...array_values($messages)] as $text) {
        $table .= pack("{$order}2", strlen($text), 28 + 16 * $count + strlen($texts));
        $texts .= "$text\0";
    }
    mkdir("locale/$language/LC_MESSAGES", recursive: true);
    $path = "locale/$language/LC_MESSAGES/shop.mo";
    file_put_contents($path, pack("{$order}7", 0x950412de, 0, $count, 28, 28 + 8 * $count, 0, 0) . $table . $texts);
    return $path;
}
catalog('de', ['' => "Content-Type: text/plain; charset=ISO-8859-1\n", 'Cheese' => "K\xe4se", 'Roll' => 'Wecken', "file\0files" => "Datei\0Dateien"]);
catalog('de_AT', ['Roll' => 'Semmel'], 'N');
$rule = '(n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2)';
catalog('pl', ['' => "Plural-Forms: nplurals=3; plural=$rule;\n", "file\0files" => "plik\0pliki\0plików"]);
catalog('xa', ['' => "Plural-Forms: nplurals=2; plural=n +;\n", "file\0files" => "one\0many"]);
catalog('xb', ['' => "Plural-Forms: nplurals=2; plural=!n - 1 + 2 * 4;\n", "file\0files" => "one\0many"]);
$cut = catalog('xc', ['Cheese' => 'cut short']);
file_put_contents($cut, substr(file_get_contents($cut), 0, 19));

show(fn() => [textdomain(null), textdomain('shop'), bindtextdomain('shop', 'nowhere'), basename(bindtextdomain('shop', 'locale'))]);
putenv('LANGUAGE=de');
show(fn() => _('Cheese'));
setlocale(LC_ALL, 'C.UTF-8');
foreach (['de_AT.UTF-8@euro', 'xc:fr:de', 'C:de', 'pl', 'xa', 'xb'] as $language) {
    putenv("LANGUAGE=$language");
    textdomain('shop');
    show(fn() => [$language, _('Cheese'), gettext('Roll'), ...array_map(fn($n) => ngettext('file', 'files', $n), [0, 1, 2, 12, 22])]);
}
putenv('LANGUAGE=de');
show(fn() => [bind_textdomain_codeset('shop', null), bind_textdomain_codeset('shop', 'ISO-8859-15'), bin2hex(dgettext('shop', 'Cheese'))]);
show(fn() => [dcgettext('shop', 'Roll', LC_TIME), dngettext('other', 'file', 'files', 2), dcngettext('shop', 'file', 'files', 2, LC_MESSAGES)]);
show(fn() => _(str_repeat('x', 4097)));
show(fn() => dgettext(str_repeat('x', 1025), 'a'));
--EXPECT--
["messages","shop",false,"locale"]
"Cheese"
["de_AT.UTF-8@euro","Käse","Semmel","Dateien","Datei","Dateien","Dateien","Dateien"]
["xc:fr:de","Käse","Wecken","Dateien","Datei","Dateien","Dateien","Dateien"]
["C:de","Cheese","Roll","files","file","files","files","files"]
["pl","Cheese","Roll","plików","plik","pliki","plików","pliki"]
["xa","Cheese","Roll","many","one","many","many","many"]
["xb","Cheese","Roll","one","one","one","one","one"]
[false,"ISO-8859-15","4be47365"]
["Roll","files","Dateien"]
ValueError: _(): Argument #1 ($message) is too long
ValueError: dgettext(): Argument #1 ($domain) is too long
