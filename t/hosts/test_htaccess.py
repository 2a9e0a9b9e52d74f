"""What an .htaccess may change, under a php.ini that confines the site."""

import os
from pathlib import Path

from cluster import httpd
from support import BUILD, Case, fetch


class Htaccess(Case):
    def test_only_the_server_can_widen_open_basedir(self) -> None:
        if "ZLIFE_ALLOC" in os.environ:
            self.skipTest("httpd would need the sanitizer's library")
        self.write("php.ini", f'open_basedir = "{self.folder}"')
        self.write("wider/.htaccess", "php_value open_basedir /")
        self.write("section/.htaccess", "<Files show.php>\nphp_value open_basedir /\n</Files>")
        self.write("narrower/.htaccess", f"php_value open_basedir {self.folder}/narrower")
        expected = {"wider": self.folder, "section": self.folder, "narrower": self.folder / "narrower", "server": "/"}
        directives = [f"LoadModule zlife_module {BUILD}/mod_zlife.so", f"PHPIniDir {self.folder}",
                      "SetHandler application/x-httpd-php", f"<Directory {self.folder}>", "AllowOverride Options",
                      "</Directory>", f"<Directory {self.folder}/server>", "php_value open_basedir /", "</Directory>"]
        with httpd(Path("/usr/sbin/apache2"), self.folder, [], directives) as port:
            for name, value in expected.items():
                self.write(f"{name}/show.php", "<?php echo ini_get('open_basedir');")
                self.assertEqual(fetch(port, f"/{name}/show.php"), (200, str(value).encode()), name)
