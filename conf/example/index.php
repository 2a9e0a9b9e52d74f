<?php
// A page that shows a session, a form and an upload at work.
session_start();
$visits = $_SESSION['visits'] = ($_SESSION['visits'] ?? 0) + 1;
$name = is_string($_POST['name'] ?? null) ? trim($_POST['name']) : '';
$upload = $_FILES['file'] ?? null;
$error = $upload['error'] ?? UPLOAD_ERR_NO_FILE;
?>
<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width">
<title>mod_zlife</title>
<style>
    :root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
    body { max-width: 40rem; margin: 3rem auto; padding: 0 1rem }
    label { display: block; margin: .75rem 0 }
</style>
<h1>Hello<?= $name === '' ? '' : ', ' . htmlspecialchars($name) ?></h1>
<p>mod_zlife <?= ZLIFE_VERSION ?> ran this page as PHP <?= PHP_VERSION ?> at <?= date('H:i:s T') ?>.
    This is visit <?= $visits ?> of your session.</p>

<?php if ($error === UPLOAD_ERR_OK): ?>
    <p><code><?= htmlspecialchars($upload['name']) ?></code> arrived, with <?= number_format($upload['size']) ?> bytes.
        It is deleted when this request ends.</p>
<?php elseif ($error !== UPLOAD_ERR_NO_FILE): ?>
    <p>The upload failed. A file may have up to <?= ini_get('upload_max_filesize') ?>.</p>
<?php endif ?>

<form method="post" enctype="multipart/form-data">
    <label>Your name <input name="name" value="<?= htmlspecialchars($name) ?>"></label>
    <label>A file <input name="file" type="file"></label>
    <button>Send</button>
</form>

<p>The <a href="/zlife-status">status page</a> shows running requests.
    To serve a site of your own: <code>make run DOCROOT=/path/to/site</code></p>
