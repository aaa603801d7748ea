package e2e_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/nats-io/jwt/v2"
	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nkeys"
	"github.com/stretchr/testify/require"

	"github.com/millrace/millrace/internal/server"
	"github.com/millrace/millrace/internal/store/sqldb/sqldbtest"
)

// natsOperator returns the options of a server that admits only signed users, and the credentials file of one who may
// use JetStream.
func natsOperator(t *testing.T) (*natsserver.Options, []byte) {
	made := func(pair nkeys.KeyPair, err error) (nkeys.KeyPair, string) {
		require.NoError(t, err)
		public, err := pair.PublicKey()
		require.NoError(t, err)
		return pair, public
	}
	signed := func(claims jwt.Claims, by nkeys.KeyPair) string {
		token, err := claims.Encode(by)
		require.NoError(t, err)
		return token
	}
	operator, operatorID := made(nkeys.CreateOperator())
	_, systemID := made(nkeys.CreateAccount())
	account, accountID := made(nkeys.CreateAccount())
	user, userID := made(nkeys.CreateUser())

	accounts := new(natsserver.MemAccResolver)
	claims := jwt.NewAccountClaims(accountID)
	claims.Limits.JetStreamLimits = jwt.JetStreamLimits{MemoryStorage: jwt.NoLimit, DiskStorage: jwt.NoLimit,
		Streams: jwt.NoLimit, Consumer: jwt.NoLimit}
	require.NoError(t, accounts.Store(accountID, signed(claims, operator)))
	require.NoError(t, accounts.Store(systemID, signed(jwt.NewAccountClaims(systemID), operator)))
	seed, err := user.Seed()
	require.NoError(t, err)
	creds, err := jwt.FormatUserConfig(signed(jwt.NewUserClaims(userID), account), seed)
	require.NoError(t, err)
	return &natsserver.Options{TrustedOperators: []*jwt.OperatorClaims{jwt.NewOperatorClaims(operatorID)},
		AccountResolver: accounts, SystemAccount: systemID}, creds
}

func TestNATSWithACredentialsFileAndAClientCertificate(t *testing.T) {
	t.Parallel()
	skipIfShort(t)
	saved := func(content []byte) string {
		path := filepath.Join(t.TempDir(), "file")
		require.NoError(t, os.WriteFile(path, content, 0o600))
		return path
	}
	holder := httptest.NewTLSServer(nil) // for its certificate, which both sides show
	holder.Close()
	key, err := x509.MarshalPKCS8PrivateKey(holder.TLS.Certificates[0].PrivateKey)
	require.NoError(t, err)
	options, creds := natsOperator(t)
	options.TLSConfig = &tls.Config{Certificates: holder.TLS.Certificates, ClientAuth: tls.RequireAnyClientCert, MinVersion: tls.VersionTLS12}
	st := stores{databases: sqldbtest.URLs(t, 1), archive: t.TempDir(), nats: outsideNATS(t, options)}
	st.nats.CA = saved(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: holder.Certificate().Raw}))
	st.nats.Cert, st.nats.Key, st.nats.Creds = st.nats.CA, saved(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY",
		Bytes: key})), saved(creds)
	s := start(t, st.node("n"))
	s.firehose("s")
	s.post("p", "otter")
	require.Equal(t, []string{"p"}, s.all("s"))

	anonymous, uncertified := s.config, s.config
	anonymous.Cluster.NATS.Creds = ""
	uncertified.Cluster.NATS.Cert = ""
	uncertified.Cluster.NATS.Key = ""
	require.ErrorContains(t, server.Serve(t.Context(), anonymous, nil), "Authorization")
	require.ErrorContains(t, server.Serve(t.Context(), uncertified, nil), "connecting to NATS")
}
