package app_test

var backupAccess = map[string]string{}
