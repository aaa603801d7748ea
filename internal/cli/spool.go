package cli

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
)

// spool is a temporary file of values, which is written and then read once.
type spool[T any] struct {
	file    *os.File
	buffer  *bufio.Writer
	encoder *gob.Encoder
}

func newSpool[T any]() (*spool[T], error) {
	file, err := os.CreateTemp("", "millrace-import")
	if err != nil {
		return nil, fmt.Errorf("making a temporary file: %w", err)
	}
	buffer := bufio.NewWriter(file)
	return &spool[T]{file, buffer, gob.NewEncoder(buffer)}, nil
}

func (s *spool[T]) add(value *T) error {
	if err := s.encoder.Encode(value); err != nil {
		return fmt.Errorf("writing a temporary file, whose folder TMPDIR chooses: %w", err)
	}
	return nil
}

func (s *spool[T]) each(use func(*T) error) error {
	if err := s.buffer.Flush(); err != nil {
		return err
	}
	if _, err := s.file.Seek(0, io.SeekStart); err != nil {
		return err
	}
	for decoder := gob.NewDecoder(s.file); ; {
		var value T
		err := decoder.Decode(&value)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = use(&value)
		}
		if err != nil {
			return err
		}
	}
}

func (s *spool[T]) remove() {
	_ = s.file.Close() // its content is no longer needed
	_ = os.Remove(s.file.Name())
}
