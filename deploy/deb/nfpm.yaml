# deploy/release fills $STAGE, and runs nfpm on this file from the top of the checkout.
name: millrace
version: ${VERSION}
arch: ${ARCH}
section: net
priority: optional
maintainer: The Millrace authors <millrace@example.invalid>
homepage: https://github.com/millrace/millrace
license: Apache-2.0
description: |-
  self-hosted engine for real-time social feeds
  Millrace matches posts against standing rules, and delivers them to resumable
  streams and to followers' timelines. Try it with: millrace serve --demo
recommends: [ca-certificates]
contents:
  - { expand: true, src: "${STAGE}/millrace", dst: /usr/bin/millrace }
  - { expand: true, src: "${STAGE}/completions/millrace.bash", dst: /usr/share/bash-completion/completions/millrace }
  - { expand: true, src: "${STAGE}/completions/_millrace", dst: /usr/share/zsh/vendor-completions/_millrace }
  - { expand: true, src: "${STAGE}/completions/millrace.fish", dst: /usr/share/fish/vendor_completions.d/millrace.fish }
  - { expand: true, src: "${STAGE}/LICENSE", dst: /usr/share/doc/millrace/copyright }
  - { expand: true, src: "${STAGE}/NOTICES", dst: /usr/share/doc/millrace/NOTICES }
  - { expand: true, src: "${STAGE}/README.md", dst: /usr/share/doc/millrace/README.md }
  - { expand: true, src: "${STAGE}/docs", dst: /usr/share/doc/millrace/docs, type: tree }
  - { expand: true, src: "${STAGE}/deploy", dst: /usr/share/doc/millrace/deploy, type: tree }
  - { src: deploy/deb/millrace.service, dst: /usr/lib/systemd/system/millrace.service, file_info: { mode: 0644 } }
  - { src: deploy/deb/millrace.sysusers, dst: /usr/lib/sysusers.d/millrace.conf, file_info: { mode: 0644 } }
  # It may come to hold keys, and systemd reads it as root.
  - { src: deploy/deb/millrace.default, dst: /etc/default/millrace, type: config, file_info: { mode: 0600 } }
scripts:
  postinstall: deploy/deb/postinst
  preremove: deploy/deb/prerm
  postremove: deploy/deb/postrm
