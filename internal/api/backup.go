package api

// BackupParts are what backups and exports read.
type BackupParts struct{}

func (s *Server) addBackupRoutes() {}
