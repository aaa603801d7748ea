<?php
// Installs WordPress in the current folder, with a post that is open (1) and one that is closed (100).
// Prints the application passwords of an admin and of a subscriber.
define('WP_INSTALLING', true);
require 'wp-load.php';
require ABSPATH . 'wp-admin/includes/upgrade.php';
add_filter('pre_wp_mail', '__return_true');
$admin = wp_install('A blog', 'admin', 'admin@blog.invalid', false, '', wp_generate_password())['user_id'];
$subscriber = wp_create_user('subscriber', wp_generate_password(), 'subscriber@blog.invalid');
wp_insert_post(['import_id' => 100, 'post_title' => 'Closed', 'post_status' => 'publish', 'comment_status' => 'closed']);
foreach ([$admin, $subscriber] as $user) {
    echo WP_Application_Passwords::create_new_application_password($user, ['name' => 'relay'])[0], "\n";
}
