package enrich

import (
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
)

// builtIn are services whose links lead elsewhere, run by shorteners, networks, shops and publishers.
const builtIn = `
	1drv.ms a.co abcn.ws aka.ms amzn.asia amzn.eu amzn.to aol.it apne.ws apple.co b23.tv bbc.in bit.do bit.ly bitly.com
	bl.ink bloom.bg bsky.link buff.ly cbsn.ws chng.it clck.ru cnb.cx cnn.it cutt.ly db.tt dlvr.it ebay.us econ.st engt.co
	es.pn etsy.me fb.me fb.watch feedproxy.google.com flic.kr flip.it forms.gle fw.to fxn.ws g.co geni.us go.bsky.app
	go.nasa.gov goo.gl gu.com hubs.la hubs.ly huff.to ibm.co ift.tt is.gd j.mp lat.ms lnkd.in loom.ly maps.app.goo.gl
	msft.it n.pr nbcnews.to nyer.cm nyti.ms on.ft.com on.wsj.com ow.ly pin.it po.st politi.co rb.gy rebrand.ly redd.it
	reut.rs s.id search.app share.google short.gy shorturl.at smarturl.it snip.ly sptfy.com spoti.fi spotify.link t.cn t.co
	t.ly tcrn.ch ti.me tiny.cc tinyurl.com tmblr.co trib.al v.gd vm.tiktok.com vt.tiktok.com wapo.st wp.me youtu.be zpr.io`

// Shorteners is a set of hosts. A host with a port stands for that port, and one without for all.
type Shorteners map[string]bool

// NewShorteners returns the built-in hosts, on the web's two ports, and those given as HOST or HOST:PORT.
func NewShorteners(more []string) (Shorteners, error) {
	s := Shorteners{}
	for host := range strings.FieldsSeq(builtIn) {
		s[host+":80"], s[host+":443"] = true, true
	}
	for _, given := range more {
		u, err := parseLink(given)
		if err == nil && u.Port() != "" {
			_, err = strconv.ParseUint(u.Port(), 10, 16)
		}
		if err != nil || strings.Trim(u.Path, "/")+u.RawQuery != "" || u.User != nil || strings.ContainsAny(u.Host, "*,") {
			return nil, fmt.Errorf("%q is not a shortener's host; write HOST or HOST:PORT, such as sho.rt", given)
		}
		if u.Port() == "" {
			s[hostOf(u)] = true
		} else {
			s[addressOf(u)] = true
		}
	}
	return s, nil
}

func (s Shorteners) has(u *url.URL) bool { return s[hostOf(u)] || s[addressOf(u)] }

func hostOf(u *url.URL) string {
	return strings.TrimPrefix(strings.TrimSuffix(u.Hostname(), "."), "www.")
}

func addressOf(u *url.URL) string {
	port := u.Port()
	if port == "" {
		port = "443"
		if u.Scheme == "http" {
			port = "80"
		}
	}
	return net.JoinHostPort(hostOf(u), port)
}
