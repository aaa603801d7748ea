package api

func (s *Server) addInsightRoutes() {}
