package web

import (
	"slices"

	"github.com/go-chi/chi/v5"

	"github.com/rackpulse/rackpulse/web/internal/answer"
	"github.com/rackpulse/rackpulse/web/internal/manual"
	"github.com/rackpulse/rackpulse/web/internal/ui"
	"github.com/rackpulse/rackpulse/web/internal/view"
)

func manualPage(r *request) (ui.Page, error) {
	pages, err := manual.Pages()
	if err != nil {
		return ui.Page{}, err
	}
	file := chi.URLParam(r.http, "file")
	i := slices.IndexFunc(pages, func(p manual.Page) bool { return p.File == file })
	if i < 0 {
		return ui.Page{}, &notFoundError{"The manual has no such page", "The link may be from another version."}
	}
	return ui.Page{Answer: answer.Answer{Text: pages[i].Title}, Body: view.Manual(pages, &pages[i])}, nil
}
