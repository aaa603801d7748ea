package app_test

var relayAccess = map[string]string{}
