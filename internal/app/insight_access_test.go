package app_test

var insightAccess = map[string]string{}
