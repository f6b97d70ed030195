// Package gormrepo is a repository written with gorm.
package gormrepo

import (
	"context"
	"database/sql"

	"gorm.io/gorm"
)

//go:generate go tool cachegen

// Author has many books, each of which can point back.
type Author struct {
	gorm.Model
	Email    string `gorm:"uniqueIndex"`
	Password []byte `json:"-"`
	Nickname sql.NullString
	Active   *bool
	Books    []Book
}

// Book belongs to an author.
type Book struct {
	gorm.Model
	Title    string
	AuthorID uint
	Author   *Author
}

// Authors is the repository.
//
//cache:wrap notfound=gorm.ErrRecordNotFound
type Authors interface {
	//cache:get reads=authors(id=id),books(author_id=id)
	ByID(ctx context.Context, id uint) (*Author, error)

	//cache:get reads=authors(email=email,id=ret.ID),books(author_id=ret.ID)
	ByEmail(ctx context.Context, email string) (*Author, error)

	// Save is an upsert. gorm also inserts the author's new books; none of them may be another author's.
	//
	//cache:insert authors(id=a.ID,email=a.Email) books(author_id=a.ID)
	//cache:update authors(id=a.ID) set(email=a.Email)
	Save(ctx context.Context, a *Author) error

	//cache:delete authors(id=id)
	Delete(ctx context.Context, id uint) error
}

type store struct{ db *gorm.DB }

func (s store) ByID(ctx context.Context, id uint) (*Author, error) {
	return s.first(ctx, "id = ?", id)
}

func (s store) ByEmail(ctx context.Context, email string) (*Author, error) {
	return s.first(ctx, "email = ?", email)
}

func (s store) first(ctx context.Context, where ...any) (*Author, error) {
	var a Author
	if err := s.db.WithContext(ctx).Preload("Books").First(&a, where...).Error; err != nil {
		return nil, err
	}
	return &a, nil
}

func (s store) Save(ctx context.Context, a *Author) error {
	return s.db.WithContext(ctx).Save(a).Error
}

func (s store) Delete(ctx context.Context, id uint) error {
	return s.db.WithContext(ctx).Delete(&Author{}, id).Error
}
